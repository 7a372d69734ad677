"""Like Apex, this imports its layers and optimisers at once, and their compiled modules only when they are used."""

from . import normalization, optimizers

__all__ = ["normalization", "optimizers"]
