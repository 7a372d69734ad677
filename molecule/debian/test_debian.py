"""The catalogue of drivers against Debian's real archive."""

import re

import pytest
from lab import SHARED, as_root
from package_rig import converge, hosts, plug_in, refused

# With this in front of apt-get the role resolves its real transactions, and each is logged in place of being done.
# The role then stops, since no module is built.
DRY_APT = """#!/bin/sh
case " $* " in
    *" --simulate "* | *" update "* | *" indextargets "*) exec /usr/bin/apt-get "$@" ;;
esac
/usr/bin/apt-get --simulate "$@" >>/run/transactions
"""
# The package of the kernel module and its branch, by card and host. None is a card that the archive has no driver for.
EXPECTED = {
    "k80": {"debian11": ("nvidia-tesla-470", 470), "debian12": ("nvidia-tesla-470", 470), "debian13": None},
    "p40": {"debian11": ("nvidia", 535), "debian12": ("nvidia", 535), "debian13": ("nvidia", 550)},
    "h100": {"debian11": ("nvidia", 535), "debian12": ("nvidia", 535), "debian13": ("nvidia", 550)},
    "t4-open": {"debian11": None, "debian12": ("nvidia-open", 535), "debian13": ("nvidia-open", 550)},
    "rtx5090": {"debian11": None, "debian12": None, "debian13": None},
}


@pytest.fixture(scope="module", params=EXPECTED)
def dry_run(request):
    """Run the role on every release with one kind of card. Return the kind and the outcomes."""
    card, _, flavour = request.param.partition("-")
    (SHARED / "apt-get").write_text(DRY_APT)
    for host in hosts():
        plug_in(host, [card])
        as_root(host, f"install {SHARED}/apt-get /usr/local/bin; : >/run/transactions")
    yield (
        request.param,
        converge(hosts(), nvidia_driver_source="distribution", nvidia_driver_kernel_module=flavour or "auto"),
    )
    for host in hosts():
        as_root(host, "rm -rf /usr/local/bin/apt-get /var/lib/gpufleet /etc/apt/preferences.d/gpufleet-driver")


@pytest.mark.parametrize("host", hosts())
def test_the_archive_has_the_planned_driver_and_it_brings_no_kernel(dry_run, host):
    kind, outcomes = dry_run
    transactions = as_root(host, "cat /run/transactions")
    if EXPECTED[kind][host] is None:
        assert ("refused" in refused(outcomes[host]), transactions) == (True, "")
        return
    package, branch = EXPECTED[kind][host]
    added = dict(re.findall(r"^Inst (\S+) (?:\[\S+\] )?\((\S+)", transactions, re.MULTILINE))
    assert added.get(f"{package}-kernel-dkms", "").startswith(f"{branch}."), outcomes[host].said
    assert f"linux-headers-{(SHARED / f'{host}.kernel').read_text()}" in added
    libraries = {version.split("-")[0] for name, version in added.items() if re.search("cuda1|-ml1|-smi", name)}
    assert libraries == {added[f"{package}-kernel-dkms"].split("-")[0]}
    assert [name for name in added if name.startswith("linux-image")] == []
    assert not re.findall(r"^(?:Remv|Purg) .*", transactions, re.MULTILINE)
