"""The git commands that check out one commit into an empty folder."""

from __future__ import annotations

from typing import Sequence

from .formats import digest


def key_of(url: str, commit: str, submodules: Sequence[str] | None = None, tags: bool = True) -> str:
    """Name the archive in which the controller delivers a checkout."""
    return f"git-{digest([url, commit] if submodules is None else [url, commit, submodules, tags])}"


def steps(url: str, commit: str, submodules: Sequence[str] | None = None, tags: bool = True) -> list[list[str]]:
    """List the commands. `submodules` None takes all. Without `tags`, only the commit's own history is fetched."""
    commands = [["init", "--quiet"], ["remote", "add", "origin", url]]
    if tags:
        commands.append(["fetch", "--quiet", "--tags", "origin"])
    commands.append(["fetch", "--quiet", "origin", commit])  # a commit may be on no branch, as a pull request's is
    commands.append(["checkout", "--quiet", "--detach", commit])
    update = ["submodule", "update", "--quiet", "--init", "--recursive"]
    if submodules is None:
        commands.append(update)
    elif submodules:
        commands.append([*update, "--", *submodules])
    return commands


def for_extension(url: str, commit: str, submodules: Sequence[str] | None) -> list[list[str]]:
    """List the commands for a source that is only built. One that names its submodules gets no other branch either."""
    return steps(url, commit, submodules, tags=submodules is None)
