"""Dotted numbers: drivers, CUDA, glibc and compute capabilities."""

from functools import cache

from packaging.specifiers import SpecifierSet


@cache
def version_key(version: str) -> tuple[int, ...]:
    """Return a value that sorts as the version does."""
    return tuple(int(part) for part in version.split("."))


@cache
def satisfies(version: str, specifier: str) -> bool:
    return SpecifierSet(specifier).contains(version)


def starts_with(version: str | None, prefix: str) -> bool:
    """Tell whether 2.6.0 is a 2.6. 2.10.0 is not a 2.1."""
    return f"{version}.".startswith(f"{prefix}.")
