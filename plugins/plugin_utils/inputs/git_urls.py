"""The address of a git repository, and the parts of it that are wanted."""

import re
from pathlib import PurePosixPath
from urllib.parse import urlsplit

from ..common.errors import InputError
from .typed_text import as_text


def git_url(text: str) -> str:
    """Return a URL that both git and uv take, from the forms that people use."""
    url = text.removeprefix("git+")
    if url.startswith("/"):
        url = f"file://{url}"
    elif short := re.fullmatch(r"(\w[\w.-]*@[\w.-]+):/?(.*)", url):
        url = f"ssh://{short[1]}/{short[2]}"
    if not re.fullmatch(r"(https?|ssh|file)://[^\s#;]+", url):
        raise InputError("`git` must be an https, http, ssh or file URL, with any space written as %20")
    parts = urlsplit(url)
    if parts.password or (parts.username and parts.scheme != "ssh"):
        raise InputError(
            "the git URL holds credentials, which would be stored in the lock; use SSH or a credential helper"
        )
    return url


def git_commit(owner: str, value: object) -> str:
    if not isinstance(value, str) or not re.fullmatch(r"\w[\w./+-]*", value):
        raise InputError(f"{owner} from git needs `commit`: a hash, tag or branch, in quotes if it is all digits")
    return value


def submodules(value: object) -> list[str] | None:
    """Return the paths of the submodules to check out, or None for all."""
    if value is None or value is True:
        return None
    if value is False:
        return []
    return [inner_path("an item of `submodules`", item) for item in (value if isinstance(value, list) else [value])]


def inner_path(what: str, value: object) -> str:
    """Return a path that stays inside a source tree."""
    path = PurePosixPath(as_text(what, value).strip())
    if path.is_absolute() or ".." in path.parts or not str(path).isprintable():
        raise InputError(f"{what} must be a path inside the source, such as csrc/kernels")
    return str(path)
