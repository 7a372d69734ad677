"""The git commands that check out one commit into an empty folder."""

from __future__ import annotations


def steps(url: str, commit: str) -> list[list[str]]:
    return [
        ["init", "--quiet"],
        ["remote", "add", "origin", url],
        ["fetch", "--quiet", "--tags", "origin"],
        ["fetch", "--quiet", "origin", commit],  # a commit may be on no branch, as a pull request's is
        ["checkout", "--quiet", "--detach", commit],
        ["submodule", "update", "--quiet", "--init", "--recursive"],
    ]
