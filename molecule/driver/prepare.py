"""Give the hosts GPUs on their PCI bus, sudo, and a kernel that Debian has headers for."""

from concurrent.futures import ThreadPoolExecutor

from lab import SHARED, as_root

CARDS = {"p40": ["1b38"], "k80": ["102d"], "blackwell": ["2b85"], "mixed": ["1b38", "2b85"], "guarded": ["1b38"]}
SUDO = """apt-get update -qq; apt-get install -y -qq --no-install-recommends sudo
echo 'lab ALL=NOPASSWD: ALL' >>/etc/sudoers"""


def prepare(host):
    for slot, device in enumerate(CARDS[host]):
        folder = SHARED / "sys" / host / f"bus/pci/devices/0000:3{slot}:00.0"
        folder.mkdir(parents=True)
        for name, value in {"vendor": "10de", "device": device, "class": "030200"}.items():
            (folder / name).write_text(f"0x{value}\n")
    as_root(host, SUDO)


if __name__ == "__main__":
    with ThreadPoolExecutor(2) as pool:
        list(pool.map(prepare, CARDS))
    depends = as_root("p40", "apt-cache depends linux-headers-amd64")
    (SHARED / "kernel").write_text(depends.split("linux-headers-")[2].split()[0])
