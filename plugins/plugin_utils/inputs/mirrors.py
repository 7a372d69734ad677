"""The user's mirrors, proxy and CA, checked, and with the logins taken out."""

import re
import ssl
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import rattler

from ...module_utils.common.schema import Access, Values
from ...module_utils.common.secret_variables import redact
from ...module_utils.fetch import credentials
from ..catalogue import loader
from ..catalogue.tables import DriversTable
from ..common.errors import InputError, unknown
from ..common.text_files import read_text

# By kind of source, its variable without the gpufleet_.
MIRRORS = {
    "pypi": "pypi_index",
    "pytorch": "pytorch_index",
    "conda": "conda_channel",
    "nvidia": "nvidia_url",
    "apt": "apt_mirror",
    "dnf": "dnf_mirror",
}
SETTINGS = (*MIRRORS.values(), "git_mirrors", "hf_endpoint", "mirrors", "proxy", "no_proxy", "ca_file")


@dataclass(frozen=True)
class Network:
    chosen: Mapping[str, Sequence[str]] = field(default_factory=dict)  # by kind; "" is the default source
    hf_endpoint: str | None = None
    settings: Access = field(default_factory=Access)  # for `credentials.using`

    def mirrors(self, kind: str) -> list[str]:
        """List the mirrors in the order to try them. "" is PyPI or the distribution, as their own clients know them."""
        return list(dict.fromkeys(_address(kind, url) for url in self.chosen.get(kind) or [""]))

    @property
    def sources(self) -> dict[str, str | None]:
        """Name the first mirror of each kind, as modules return it in `sources`."""
        return {kind: self.mirrors(kind)[0] or None for kind in ("conda", "pypi", "pytorch", "nvidia")}

    @property
    def access(self) -> Access:
        return {**self.settings, "logins": dict(credentials.LOGINS)}


def _address(kind: str, url: str) -> str:
    if kind == "conda" and "://" not in url:
        return channel_url(url or "conda-forge")
    if kind in ("pytorch", "nvidia") and not url:
        return (
            loader.load().pytorch_index
            if kind == "pytorch"
            else str(loader.table("drivers", DriversTable)["nvidia_url"])
        )
    return url


def parse(given: Values, folder: str | Path | None = None) -> Network:
    """Read the settings of the network. `given` is keyed as SETTINGS. Each setting wins over the preset's."""
    values = {**_preset(given.get("mirrors")), **{name: value for name, value in given.items() if value}}
    git = values.get("git_mirrors", {})
    if not isinstance(git, Mapping):
        raise InputError("gpufleet_git_mirrors must map the start of a URL to what replaces it")
    proxy, no_proxy = values.get("proxy"), values.get("no_proxy")
    if proxy and not re.fullmatch(r"https?://\S+", str(proxy)):
        raise InputError("gpufleet_proxy must be a URL such as http://proxy.example.org:3128")
    return Network(
        {kind: _urls(name, values[name]) for kind, name in MIRRORS.items() if name in values},
        next(iter(_urls("hf_endpoint", values.get("hf_endpoint", []))), None),
        {
            "proxy": proxy and str(proxy),
            "no_proxy": ",".join(no_proxy) if isinstance(no_proxy, list) else no_proxy,
            "git": {str(start): credentials.without_login(str(mirror)) for start, mirror in git.items()},
            "ca": values.get("ca_file") and _certificates(Path(folder or ".") / Path(values["ca_file"]).expanduser()),
        },
    )


def _preset(name: object) -> Values:
    if not name:
        return {}
    presets = {row["name"]: row for row in loader.table("mirrors", Values)["presets"]}
    if str(name).lower() not in presets:
        raise unknown("preset in gpufleet_mirrors", name, presets)
    return dict(presets[str(name).lower()])


def _urls(name: str, value: object) -> list[str]:
    urls = [str(url).strip().rstrip("/") for url in (value if isinstance(value, list | tuple) else [value])]
    for url in urls:
        named = url == "default" or (name == "conda_channel" and re.fullmatch(r"[\w/][\w./-]*", url))
        if not named and not re.fullmatch(r"https?://([^/\s]*@)?[\w.\[\]:-]+(/[^\s@\"]*)?|(file://)?/[^\s\"]+", url):
            shown = re.sub(r"(?<=://).*@", "****@", url)
            raise InputError(
                f"{redact(shown)!r} in gpufleet_{name} is not a URL; give one, `default`, or a list of these. "
                "In a password write / as %2F and # as %23"
            )
    return [
        "" if url == "default" else credentials.without_login(f"file://{url}" if url[0] == "/" else url) for url in urls
    ]


def _certificates(path: Path) -> str:
    """Read the certificates of a file. Only these go to the hosts, even if the file holds a key as well."""
    pattern = r"-----BEGIN CERTIFICATE-----[\w+/=\s]+-----END CERTIFICATE-----"
    text = "\n".join(re.findall(pattern, read_text(path, "CA file"), re.ASCII))
    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(cadata=text or "none")
    except ssl.SSLError:
        raise InputError(f"{path} holds no certificate; give gpufleet_ca_file a file in PEM format") from None
    return text


def channel_url(channel: str) -> str:
    return str(rattler.Channel(channel).base_url).rstrip("/")
