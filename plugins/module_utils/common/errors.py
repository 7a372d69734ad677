"""The error that host code raises."""

from __future__ import annotations


class HostError(Exception):
    """An operation on the host failed. The message names the cause and the way out."""
