"""Fit a plan to the user's packages: let them choose torch and Python, and judge each wheel that holds GPU code."""
