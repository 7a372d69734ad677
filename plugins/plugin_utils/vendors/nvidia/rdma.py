"""Judge the RDMA ports of hosts from their facts. Facts that release 0.4.0 saved lack some keys."""

import re
from collections.abc import Sequence

from ....module_utils.common.schema import Facts, RdmaPort
from ....module_utils.common.text import numbers_in

_LAYERS = ("InfiniBand", "Ethernet")  # a tie goes to the first
_KERNEL_WITH_DMA_BUF = (5, 12)
_WITHOUT_GPUDIRECT = re.compile(r"GeForce|TITAN", re.IGNORECASE)


def network_ports(facts: Facts, layer: str | None = None) -> list[RdmaPort]:
    """List the ports that can reach other hosts, whether they are up or down."""
    ports = [port for port in facts["infiniband"] if not port.get("manages_nvswitch")]
    if layer is None:
        return ports
    return [port for port in ports if port["link_layer"] == layer]


def active_ports(facts: Facts, layer: str | None = None) -> list[RdmaPort]:
    return [port for port in network_ports(facts, layer) if port["active"]]


def shared_layer(group: Sequence[Facts]) -> str | None:
    """Choose, of the kinds of port that every host has, the one with most bandwidth across the group.

    Every host of the group comes to the same answer, and a host whose link is down does not rule a kind out.
    """
    totals: dict[str, float] = {}
    for layer in _LAYERS:
        ports = [port for facts in group for port in active_ports(facts, layer)]
        if ports and all(network_ports(facts, layer) for facts in group):
            totals[layer] = sum(port.get("rate_gbps") or 1 for port in ports)
    return max(totals, key=totals.__getitem__, default=None)


def lacks_gpudirect(facts: Facts) -> bool:
    """Tell whether GPUs that could exchange data with a network card directly have no means to.

    They need nvidia-peermem, or else DMA-BUF, which comes with the open module on Linux 5.12 and later.
    """
    if facts.get("peermem") is not False or facts["driver"]["state"] != "ok":
        return False
    kernel = numbers_in(facts["kernel"] or "")[:2]
    if facts["driver"]["kernel_module"] == "open" and kernel >= _KERNEL_WITH_DMA_BUF:
        return False
    return any(not _WITHOUT_GPUDIRECT.search(gpu["name"]) for gpu in facts["gpus"])
