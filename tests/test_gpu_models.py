import pytest
from ansible_collections.gpufleet.stack.plugins.module_utils.vendors.nvidia import gpu_models
from ansible_collections.gpufleet.stack.plugins.module_utils.vendors.nvidia.pci_names import TABLE

NAMES = {
    "3.0": ["GRID K520", "Tesla K10"],
    "3.5": ["Tesla K40m", "k40", "GeForce GTX TITAN", "GeForce GTX 780 Ti"],
    "3.7": ["Tesla K80"],
    "5.0": ["Tesla M10", "Quadro K2200", "GeForce GTX 750 Ti"],
    "5.2": ["Tesla M40 24GB", "GeForce GTX TITAN X", "Quadro M6000 24GB"],
    "6.0": ["Tesla P100-PCIE-12GB", "Quadro GP100"],
    "6.1": ["p40", "Tesla P4", "TITAN X (Pascal)", "1080ti", "GeForce GTX 108...", "GRID P40-2Q", "GeForce GT 1030"],
    "7.0": ["Tesla V100S-PCIE-32GB", "NVIDIA TITAN V", "Tesla V100-PCIE...", "GRID V100D-8Q"],
    "7.5": ["Tesla T4", "NVIDIA T4G", "Quadro RTX 8000", "Quadro RTX 6000", "2080 Ti", "NVIDIA T1000 8GB"],
    "8.0": ["A100-SXM4-40GB", "NVIDIA A100 80G...", "NVIDIA A30", "NVIDIA A800 80GB PCIe", "GRID A100-4C"],
    "8.6": ["NVIDIA A10", "A10G", "NVIDIA A16", "a6000", "NVIDIA GeForce RTX 3050 Laptop GPU", "GeForce RTX 2050"],
    "8.9": ["L4", "NVIDIA L40S", "NVIDIA RTX 6000 Ada Gener...", "NVIDIA GeForce RTX 4060 ..."],
    "9.0": ["NVIDIA H100 80GB HBM3", "NVIDIA GH200 480GB", "NVIDIA H20-3e"],
    "10.0": ["NVIDIA B200", "NVIDIA GB200"],
    "10.3": ["NVIDIA B300 SXM6 AC", "NVIDIA GB300"],
    "11.0": ["NVIDIA Thor"],
    "12.0": ["RTX5090", "NVIDIA RTX PRO 6000 Blac...", "NVIDIA GeForce RTX 5060 Ti"],
    "12.1": ["NVIDIA GB10"],
    None: [
        *("", "NVIDIA", "Tesla", "RTX", "Graphics Device", "NVIDIA Graphics...", "NVIDIA GeForce ...", "Tesla P41"),
        *("NVIDIA A10...", "RTX 6000", "NVIDIA RTX 6000...", "RTX 4000 Next", "GeForce GT 730", "GeForce RTX 7090"),
    ],
}


@pytest.mark.parametrize(("name", "capability"), [(name, cc) for cc, names in NAMES.items() for name in names])
def test_a_name_gives_its_capability_or_none(name, capability):
    assert gpu_models.capability_of_name(name) == capability


@pytest.mark.parametrize(
    ("device", "name", "capability"),
    [
        (0x102D, "Tesla K80", "3.7"),
        (0x1B38, "Tesla P40", "6.1"),
        (0x2342, "GH200 120GB / 480GB", "9.0"),
        (0x2B85, "GeForce RTX 5090", "12.0"),
        (0x2B8F, "NVIDIA device 2b8f", "12.0"),  # unlisted, in GB202's block
        (0x7F00, "NVIDIA device 7f00", None),
    ],
)
def test_a_pci_id_gives_the_model(device, name, capability):
    assert gpu_models.by_pci_id(device) == (name, capability)


def test_every_shipped_chip_has_a_capability():
    chips = {line.split()[1] for line in TABLE.splitlines()}
    assert {chip for chip in chips if not gpu_models.capability_of_chip(chip)} == {"GB120"}  # in no product


def test_no_listed_name_resolves_to_a_capability_that_it_never_has():
    rows = [gpu_models.by_pci_id(int(line[:4], 16)) for line in TABLE.splitlines()]
    for name in {row.name for row in rows if "/" not in row.name}:
        assert gpu_models.capability_of_name(name) in {None, *(row.capability for row in rows if row.name == name)}
