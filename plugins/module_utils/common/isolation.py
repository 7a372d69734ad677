"""Keep a machine's own settings for uv, pip, conda and Python away from the programs that resolve and install."""

from __future__ import annotations

import os
import re
from contextlib import contextmanager
from typing import Collection, Iterator, Mapping

_SETTINGS = re.compile(
    r"(UV|PIP|_?CONDA|_CE|MAMBA|SETUPTOOLS)_.*|CONDARC|MAMBARC|_?PYTHON.*|VIRTUAL_ENV|DIST_EXTRA_CONFIG"
)
# These say how a server is reached, and have no bearing on what is taken from it.
_OF_THE_CONNECTION = re.compile(
    r"UV_(HTTP_\w+|CONCURRENT_\w+|NATIVE_TLS|SYSTEM_CERTS|KEYRING_PROVIDER|CREDENTIALS_DIR)"
    r"|PIP_(CERT|CLIENT_CERT|PROXY|RETRIES|TIMEOUT|DEFAULT_TIMEOUT)"
)
_NO_FILES_OF_THE_USER = {"UV_NO_CONFIG": "1", "PIP_CONFIG_FILE": os.devnull, "PYTHONNOUSERSITE": "1"}
_CHOSEN: set[str] = set()


def isolated_environment(keep: Collection[str] = ()) -> dict[str, str]:
    """Return this process's variables without the tools' settings, and with their configuration files turned off.

    Proxies, certificates and timeouts stay. So do the variables named in `keep`, and those that `chosen` has set.
    """
    environment = dict(_NO_FILES_OF_THE_USER)
    for name, value in os.environ.items():
        if name in keep or name in _CHOSEN or _OF_THE_CONNECTION.fullmatch(name) or not _SETTINGS.fullmatch(name):
            environment[name] = value
    return environment


@contextmanager
def chosen(variables: Mapping[str, str]) -> Iterator[None]:
    """Set the variables that the admin gave for the installers. They pass `isolated_environment`."""
    before = dict(os.environ)
    os.environ.update(variables)
    _CHOSEN.update(variables)
    try:
        yield
    finally:
        _CHOSEN.clear()
        os.environ.clear()
        os.environ.update(before)
