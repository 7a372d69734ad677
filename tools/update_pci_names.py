"""Regenerate plugins/module_utils/vendors/nvidia/pci_names.py from a copy of the PCI ID database.

Usage: python tools/update_pci_names.py /usr/share/misc/pci.ids
"""

import re
import sys
from pathlib import Path

TARGET = Path(__file__).resolve().parents[1] / "plugins/module_utils/vendors/nvidia/pci_names.py"
DEVICE = re.compile(r"\t([0-9a-f]{4})  (G[FKMPVAHB]\d{3}|TU\d{3}|AD\d{3}|GB\d\dB)[^\[]*(?:\[(.*)\])?$")
NOT_A_GPU = re.compile(r"Audio|USB|bridge|NVSwitch|Controller|Tegra RP", re.IGNORECASE)
PLACEHOLDER = re.compile(r"Dev ?ID|Generic|INT SKU|Engineering Sample")
HEADER = '''"""NVIDIA GPUs by PCI device id: id, chip, name. Made by tools/update_pci_names.py; do not edit.

Data: the PCI ID Project (pci-ids.ucw.cz), version {version}, kept by Albert Pool, Martin Mares and
other volunteers; used under the 3-clause BSD licence. It is Python because data files do not travel
with an Ansible module.
"""

TABLE = """\\
'''


def main(database: Path) -> None:
    text = database.read_text(encoding="utf-8")
    version = re.findall(r"Version: (\S+)", text)[0]
    vendor = re.findall(r"^10de .*\n((?:[\t#].*\n)+)", text, re.MULTILINE)[0]
    rows = []
    for line in vendor.splitlines():
        if (found := DEVICE.match(line)) and not NOT_A_GPU.search(line):
            device, chip, name = found.groups("")
            rows.append(f"{device} {chip} {'' if PLACEHOLDER.search(name) else name}".rstrip())
    TARGET.write_text(HEADER.format(version=version) + "\n".join(rows) + '\n"""\n', encoding="utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(Path(sys.argv[1]))
