"""Keep a saved probe to one host: count repeated samples once, and refuse the output of several hosts."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from ...module_utils.probe import pci
from ...module_utils.vendors.nvidia import smi_parsers
from ...module_utils.vendors.nvidia.readings import Gpu, Reading
from ..common.errors import InputError

Parser = Callable[[str], Reading | None]

# Where an output starts whose parser numbers the GPUs itself, or reads one header alone.
_STARTS: dict[Parser, str] = {
    smi_parsers.parse_xml: r"<nvidia_smi_log",
    smi_parsers.parse_query: r"={5,}NVSMI LOG|^[ \t]*Attached GPUs ",
    smi_parsers.parse_csv: r"^(?=(.*[,;\t])?[ \"]*(gpu_)?name\"?[ \t]*([,;\t]|$))",
}
_DRIVER_LINE = (
    rf"(?:(?<!Guest )Driver Version[ \t]*:|Nvidia driver version:|<driver_version>)[ \t]*({smi_parsers.VERSION})"
)
# How tools that reach many hosts label each one's output: ansible, pdsh and clush, and a shell's prompt.
_HOST_LABELS = (
    r"^(\S+) \| (?:CHANGED|SUCCESS|FAILED|UNREACHABLE)",
    rf"^(?!(?:GPU)?\d+:)([\w.-]+): +(?:GPU \d+: |\||(?:\d+, )?(?:NVIDIA|Tesla) (?!Corp)|{pci.BUS} )",
    r"^(?:\(\S+\) )?\[?[\w.-]+@([\w.-]+)[: ][^$#\n]*[$#] (?:sudo )?(?:nvidia-smi|lspci)",
)


def several_hosts(sign: str) -> InputError:
    return InputError(f"it holds the output of several hosts ({sign}); save one file for each, and give their folder")


def first_sample(parse: Parser, text: str) -> tuple[Reading | None, int]:
    """Return a parser's reading with each GPU once, and how many times the text lists them."""
    readings = [reading for part in _outputs(parse, text) if (reading := parse(part))]
    samples = [sample for reading in readings for sample in _samples(reading.gpus)]
    if not samples:
        return next(iter(readings), None), 1
    first = max(samples, key=len)
    for sample in samples:
        # The last sample of `nvidia-smi -l` may be cut short. A second listing that is shorter is a smaller host.
        may_be_short = len(samples) > 2 and sample is samples[-1]
        if not all(map(_same, first, sample)) or (len(sample) < len(first) and not may_be_short):
            raise several_hosts("it lists different sets of GPUs")
    driver = next((reading.driver for reading in readings if reading.driver), None)
    others = list({other.get("bus_id") or id(other): other for other in readings[0].others}.values())
    return replace(readings[0], gpus=first, driver=driver, others=others), len(samples)


def check_one_host(text: str, listed: Sequence[Reading]) -> None:
    """Raise InputError if the text, or the different outputs of the driver in it, cannot be of one host."""
    for pattern in _HOST_LABELS:
        if len(names := list(dict.fromkeys(re.findall(pattern, text, re.MULTILINE)))) > 1:
            raise several_hosts(f"{names[0]} and {names[1]}")
    drivers = [reading.driver for reading in listed if reading.driver]
    for part in _outputs(smi_parsers.parse_csv, text):
        cells = (record.get("driver_version", "") for record in smi_parsers.csv_records(part))
        drivers += [cell for cell in cells if re.fullmatch(smi_parsers.VERSION, cell)]
    if len(drivers := list(dict.fromkeys([*drivers, *re.findall(_DRIVER_LINE, text)]))) > 1:
        raise several_hosts(f"drivers {drivers[0]} and {drivers[1]}")
    most = max((reading.gpus for reading in listed), key=len, default=[])
    if most and len(set(re.findall(r"(?<!MIG-)GPU-[0-9a-f]{8}-[0-9a-f-]{27}", text))) > len(most):
        raise several_hosts("its GPUs have more UUIDs than one listing has cards")
    kinds = {gpu.compute_capability for gpu in most}
    for reading in listed:
        if None not in kinds and {gpu.compute_capability for gpu in reading.gpus} - {None, *kinds}:
            raise several_hosts("it lists different sets of GPUs")


def may_repeat(gpus: Sequence[Gpu], text: str) -> bool:
    """Tell whether rows with no index or address may be samples: they have several times, or go round as A, B, A, B."""
    if len(gpus) < 2 or any(gpu.index is not None or gpu.bus_id for gpu in gpus):
        return False
    if len(set(re.findall(r"\d{4}/\d\d/\d\d \d\d:\d\d:\d\d", text))) > 1:
        return True
    names = [gpu.name for gpu in gpus]
    sizes = range(2, min(len(names) // 2, 16) + 1)
    return len(set(names)) > 1 and any(names == names[:size] * (len(names) // size) for size in sizes)


def _outputs(parse: Parser, text: str) -> list[str]:
    if parse not in _STARTS:
        return [text]
    starts = [found.start() for found in re.finditer(_STARTS[parse], text, re.MULTILINE)][1:]
    return [text[start:end] for start, end in zip([0, *starts], [*starts, len(text)], strict=True)]


def _samples(gpus: Sequence[Gpu]) -> Iterator[list[Gpu]]:
    """Yield runs of GPUs. A new one starts where an index or an address comes again."""
    sample: list[Gpu] = []
    seen: set[int | str] = set()
    for gpu in gpus:
        places = {place for place in (gpu.index, gpu.bus_id) if place is not None}
        if places & seen:
            yield sample
            sample, seen = [], set()
        sample.append(gpu)
        seen |= places
    if sample:
        yield sample


def _same(one: Gpu, other: Gpu) -> bool:
    """Compare what both listings tell. Names are cut and spelled differently from one format to the next."""
    pairs = [(getattr(one, key), getattr(other, key)) for key in ("compute_capability", "bus_id", "memory_mib")]
    if one.name and other.name and not (one.bus_id and other.bus_id):
        pairs.append((one.name, other.name))
    return all(mine == theirs for mine, theirs in pairs if mine is not None and theirs is not None)
