"""Derive NCCL's settings from the facts of a host and its peers.

Pure. Where NCCL's default is right, nothing is set.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from ipaddress import IPv4Address, IPv4Interface, ip_interface

from ....module_utils.common.schema import Facts, Interface
from ....module_utils.common.text import numbers_in, some_of
from ...common.errors import InputError
from ...common.schema import NcclPlan
from ...common.versions import version_key
from . import rdma

NcclSetting = tuple[str, str, str]  # name, value, reason

_LOCAL_ONLY = re.compile(r"lo$|docker|br-[0-9a-f]{12}$|virbr|veth|cni|flannel|cali|podman|lx[cd]br")
_NCCL_SKIPS = re.compile(r"lo|docker")
SMALL_SHM_MIB = 256
_OLD_KERNEL = (5, 5)
_TORCH_WITH_EXACT_NAMES = (1, 7)  # earlier releases have NCCL 2.4.8


def plan_nccl(
    facts: Facts, peers: Mapping[str, Facts], profile: str, own: Mapping[str, object], torches: Iterable[str] = ()
) -> NcclPlan:
    """Choose the settings for a host with these releases of torch. The user's `own` values win, and null unsets."""
    for name, value in own.items():
        if not re.fullmatch(r"[A-Z][A-Z0-9_]*", str(name)) or "\n" in str(value):
            raise InputError(f"{name!r} cannot be a setting; use a name such as NCCL_DEBUG and a value of one line")
    interface, address = _interface(facts, peers) if peers else (None, None)
    chosen = [*_sockets(facts, interface), *_rdma(facts, peers), *_within_host(facts), *_profile(facts, peers, profile)]
    if any(version_key(torch) < _TORCH_WITH_EXACT_NAMES for torch in torches):
        chosen = [_for_old_nccl(setting) for setting in chosen]
    chosen += [
        (name, str(int(value) if isinstance(value, bool) else value), "set by you") for name, value in own.items()
    ]
    final = {name: (value, reason) for name, value, reason in chosen if own.get(name, "") is not None}
    uses_rdma = bool(peers and rdma.active_ports(facts)) and final.get("NCCL_IB_DISABLE", ("0",))[0] != "1"
    warnings = []
    if peers and not interface:
        warnings.append("no interface is known to reach every peer; set NCCL_SOCKET_IFNAME in nccl_tuning_settings")
    if uses_rdma and facts["memlock_mib"] is not None:
        warnings.append(
            f"RDMA needs unlimited locked memory and the limit is {facts['memlock_mib']} MiB; set nccl_tuning_system"
        )
    if own.get("NCCL_IB_DISABLE") not in (1, "1"):
        warnings += _rdma_warnings(facts, peers)
    if len(facts["gpus"]) > 1 and facts["acs"] is None:
        warnings.append(
            "ACS can be read by root alone, so it is taken to be off; run with privilege escalation to check it"
        )
    return {
        "settings": {name: value for name, (value, _) in final.items()},
        "reasons": {name: reason for name, (_, reason) in final.items()},
        "address": address,
        "uses_rdma": uses_rdma,
        "warnings": warnings,
    }


def _addresses(facts: Facts) -> Iterator[tuple[Interface, IPv4Interface]]:
    """Yield the IPv4 addresses on interfaces that are up and leave the host."""
    for device in facts["network"]:
        if device["state"] != "down" and not _LOCAL_ONLY.match(device["name"]):
            for address in map(ip_interface, device["addresses"]):
                if isinstance(address, IPv4Interface) and not address.is_link_local:
                    yield device, address


def _interface(facts: Facts, peers: Mapping[str, Facts]) -> tuple[str | None, str | None]:
    """Return the fastest interface on a subnet with every peer, or else the one with the default route."""

    def shared(own: IPv4Interface) -> bool:
        # A private bridge of any name has the same address on every host.
        return all(
            any(other.ip in own.network and other.ip != own.ip for _, other in _addresses(peer))
            for peer in peers.values()
        )

    def rank(pair: tuple[Interface, IPv4Interface]) -> tuple[bool, int, IPv4Address]:
        return pair[0]["kind"] == "infiniband", pair[0]["speed_mbps"] or 0, pair[1].network.network_address

    candidates = [pair for pair in _addresses(facts) if shared(pair[1])]
    candidates = candidates or [pair for pair in _addresses(facts) if pair[0]["default_route"]]
    if not candidates:
        return None, None
    device, address = max(candidates, key=rank)
    return device["name"], str(address.ip)


def _sockets(facts: Facts, interface: str | None) -> Iterator[NcclSetting]:
    if not interface:
        return
    usable = [device["name"] for device in facts["network"] if device["addresses"] and device["state"] != "down"]
    default = [name for name in usable if name.startswith("ib")] or [
        name for name in usable if not _NCCL_SKIPS.match(name)
    ]
    if others := [name for name in default if name != interface]:
        yield (
            "NCCL_SOCKET_IFNAME",
            f"={interface}",
            f"{interface} reaches the peers; NCCL might take {' or '.join(others)}",
        )
    yield (
        "GLOO_SOCKET_IFNAME",
        interface,
        f"{interface} reaches the peers; Gloo goes by the host name, which may be loopback",
    )


def _rdma(facts: Facts, peers: Mapping[str, Facts]) -> Iterator[NcclSetting]:
    """Keep NCCL to the kind of port that the group shares. It passes over ports that are down by itself."""
    active = [port for port in facts["infiniband"] if port["active"]]
    if not (active and peers):
        return
    layer = rdma.shared_layer([facts, *peers.values()])
    if not layer:
        yield "NCCL_IB_DISABLE", "1", "not every peer has an RDMA port of the same kind that is up"
        return
    suitable = rdma.network_ports(facts, layer)
    unsuitable = [port for port in active if port not in suitable]
    if not unsuitable:
        return
    # Where all of them are down, they are named all the same, so that NCCL takes no other.
    named = [port for port in suitable if port["active"]] or suitable
    if any(port.get("manages_nvswitch") for port in unsuitable):
        reason = f"these are the {layer} ports that reach the peers; NCCL might take those that manage the NVSwitches"
    else:
        reason = f"InfiniBand and RoCE ports cannot be mixed, and every peer has {layer}"
    yield "NCCL_IB_HCA", "=" + ",".join(f"{port['name']}:{port['port']}" for port in named), reason


def _rdma_warnings(facts: Facts, peers: Mapping[str, Facts]) -> Iterator[str]:
    """Name the hosts of the group that cannot take part in RDMA."""
    group = {"this host": facts, **peers}
    if not (peers and any(rdma.active_ports(each) for each in group.values())):
        return
    layer = rdma.shared_layer(list(group.values()))
    if not layer:
        best = rdma.shared_layer([facts])
        if best:
            lacking = [name for name, each in peers.items() if not rdma.network_ports(each, best)]
            yield (
                f"RDMA is off and jobs use TCP, since there is no {best} RDMA port on {some_of(lacking, 8)}; "
                "give hosts with other hardware a gpufleet_peers group of their own"
            )
        return
    if down := [name for name, each in group.items() if not rdma.active_ports(each, layer)]:
        yield (
            f"no {layer} RDMA port is up on {some_of(down, 8)}, so a job that spans such a host and others will fail; "
            "mend the link, or run that job with NCCL_IB_DISABLE=1"
        )
    if bare := [name for name, each in group.items() if each.get("libibverbs") is False]:
        yield f"NCCL cannot use RDMA on {some_of(bare, 8)} without libibverbs; install rdma-core there"
    if rdma.active_ports(facts, layer) and rdma.lacks_gpudirect(facts):
        yield (
            "RDMA traffic is copied through the host's memory, since nvidia-peermem is not loaded; "
            "set nvidia_driver_peermem"
        )


def _for_old_nccl(setting: NcclSetting) -> NcclSetting:
    """Spell a list of exact names so that NCCL 2.4 reads it too.

    That release takes the leading `=` for a part of the first name, so the first name is given again.
    """
    name, value, reason = setting
    if name not in ("NCCL_SOCKET_IFNAME", "NCCL_IB_HCA"):
        return setting
    first = value[1:].partition(",")[0]
    return name, f"{value},{first}", f"{reason}; {first} is repeated for the NCCL of torch before 1.7"


def _over_pcie(facts: Facts) -> bool:
    """Tell whether some pair of GPUs has no NVLink."""
    gpus = [gpu for gpu in facts["gpus"] if gpu["visible"]] or facts["gpus"]
    nvlinks = (
        sum(peer.startswith("GPU") and link.startswith("NV") for peer, link in gpu["links"].items()) for gpu in gpus
    )
    return any(count < len(gpus) - 1 for count in nvlinks)


def _within_host(facts: Facts) -> Iterator[NcclSetting]:
    if _over_pcie(facts) and (facts["acs"] or facts["iommu"] == "translated"):
        cause = "ACS redirects" if facts["acs"] else "the IOMMU translates"
        yield (
            "NCCL_P2P_LEVEL",
            "NVL",
            f"{cause} peer-to-peer traffic over PCIe, which then hangs or crawls; NVLink stays in use",
        )
    if len(facts["gpus"]) > 1 and facts["shm_mib"] is not None and facts["shm_mib"] < SMALL_SHM_MIB:
        yield (
            "NCCL_SHM_DISABLE",
            "1",
            f"/dev/shm has only {facts['shm_mib']} MiB; enlarge it to get this transport back",
        )


def _profile(facts: Facts, peers: Mapping[str, Facts], profile: str) -> Iterator[NcclSetting]:
    old = numbers_in(facts["kernel"] or "")[:2] < _OLD_KERNEL
    if profile == "conservative" or (profile == "auto" and old and (peers or len(facts["gpus"]) > 1)):
        why = (
            f"multi-GPU hangs are reported on kernels before 5.5, and this is {facts['kernel']}" if old else "asked for"
        )
        if _over_pcie(facts):
            yield "NCCL_P2P_LEVEL", "NVL", f"conservative profile: {why}"
        yield "NCCL_CUMEM_HOST_ENABLE", "0", f"conservative profile: {why}"
        yield "NCCL_DEBUG", "WARN", f"conservative profile, so that a failure says why: {why}"


def conf_text(plan: NcclPlan) -> str:
    """Write the settings in the format of /etc/nccl.conf."""
    return "".join(f"# {plan['reasons'][name]}\n{name}={value}\n" for name, value in plan["settings"].items())
