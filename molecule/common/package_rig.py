"""What the scenarios of package managers share: the archive of stubs, runs of a role, and lists of packages."""

import json
import os
import re
import shutil
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path

import ansible_runner
import yaml
from lab import INVENTORY, ROOT, SHARED, WORK, as_root, run

# Another checkout may be put to these tests, such as that of an earlier release.
CHECKOUT = Path(os.environ.get("GPUFLEET_TEST_CHECKOUT", ROOT))
COLLECTION = WORK / "under-test/ansible_collections/gpufleet/stack"
# The PCI device and class of each.
DEVICES = {
    "k80": ("102d", "030200"),
    "p40": ("1b38", "030200"),
    "t4": ("1eb8", "030200"),
    "a100": ("20b0", "030200"),
    "h100": ("2330", "030200"),
    "b200": ("2901", "030200"),
    "rtx5090": ("2b85", "030000"),
    "nvswitch": ("22a3", "068000"),
}
_KERNEL = re.compile(r"kernel(-core|-modules.*)?$|linux-(image|modules|generic|virtual)")
# The stubs of a driver have its version, and nothing else on these hosts has one as high.
_DRIVER_VERSION = re.compile(r"(\d+:)?([56]\d\d(\.\d+)*)-")


@dataclass
class Outcome:
    """What a run did on one host. `said` has its messages and warnings."""

    failed: bool
    changed: bool
    said: str


@cache
def hosts():
    """Read the variables of each host but the archive."""
    listing = json.loads(run("ansible-inventory", "--list", "-i", INVENTORY).stdout)["_meta"]["hostvars"]
    return {name: variables for name, variables in listing.items() if name != "archive"}


def on_each(function, names):
    with ThreadPoolExecutor(2) as pool:
        return list(pool.map(function, names))


def plug_in(host, cards):
    """Make these the only devices on a host's PCI bus."""
    bus = SHARED / "sys" / host / "bus/pci/devices"
    shutil.rmtree(bus, ignore_errors=True)
    for slot, card in enumerate(cards):
        folder = bus / f"0000:3{slot}:00.0"
        folder.mkdir(parents=True)
        for name, value in zip(("vendor", "device", "class"), ("10de", *DEVICES[card]), strict=True):
            (folder / name).write_text(f"0x{value}\n")


def open_archive():
    """Build and serve the scenario's stub packages."""
    shutil.copy(ROOT / "molecule/common/stubs.py", SHARED)
    shutil.copy(INVENTORY.with_name("packages.py"), SHARED)
    (SHARED / "address").write_text(f"http://{as_root('archive', 'hostname -i').split()[0]}")
    as_root("archive", f"python3 -B {SHARED}/packages.py {address()}")
    as_root("archive", "cd /srv/site; python3 -m http.server 80 >/var/log/site.log 2>&1 &")
    as_root("archive", "timeout 60 sh -c 'until ss -ltn | grep -q :80; do sleep 0.2; done'")
    (SHARED / "key.pub").write_text(as_root("archive", "cat /srv/site/key.pub"))
    keys = as_root("archive", "gpg --with-colons --fingerprint stubs")
    (SHARED / "fingerprint").write_text(re.search(r"^fpr:+(\w+):", keys, re.MULTILINE)[1])


def address():
    return (SHARED / "address").read_text()


def publish_patch_release():
    as_root("archive", f"python3 -B {SHARED}/packages.py later")


@cache
def _collection():
    """Copy the collection. Only NVIDIA can sign with its keys, so the copy trusts the archive's key in their place."""
    shutil.rmtree(COLLECTION, ignore_errors=True)
    for part in ("meta", "plugins", "roles"):
        shutil.copytree(CHECKOUT / part, COLLECTION / part)
    if (SHARED / "fingerprint").exists():
        path = COLLECTION / "plugins/plugin_utils/catalogue/data/drivers.yml"
        catalogue = yaml.safe_load(path.read_text())
        for key in catalogue["keys"]:
            key["fingerprint"] = (SHARED / "fingerprint").read_text()
        path.write_text(yaml.safe_dump(catalogue))
    return COLLECTION.parents[2]


def converge(names, *roles, **variables):
    """Run roles, by default nvidia_driver, on several hosts in one play. Return each host's outcome."""
    roles = [f"gpufleet.stack.{role}" for role in roles or ["nvidia_driver"]]
    playbook = WORK / "roles.json"
    playbook.write_text(json.dumps([{"hosts": list(names), "gather_facts": False, "roles": roles}]))
    said = defaultdict(list)

    def listen(event):
        data = event.get("event_data", {})
        if event["event"] in ("runner_on_ok", "runner_on_failed", "runner_on_unreachable"):
            said[data["host"]] += [data["res"].get("msg", ""), *data["res"].get("warnings", [])]
        return event["event"] == "playbook_on_stats"

    shutil.rmtree(WORK / "runner", ignore_errors=True)
    (WORK / "runner").mkdir()
    result = ansible_runner.run(
        private_data_dir=str(WORK / "runner"),
        playbook=str(playbook),
        inventory=str(INVENTORY),
        extravars=variables,
        envvars={
            "ANSIBLE_CONFIG": str(ROOT / "ansible.cfg"),
            "ANSIBLE_COLLECTIONS_PATH": str(_collection()),
            "ANSIBLE_TIMEOUT": "60",  # with all hosts on one machine, sudo can be slow to answer
        },
        event_handler=listen,
        quiet=True,
    )
    with result.stdout as output:
        assert set(said) >= set(names), output.read()[-3000:]
    stats = result.stats
    outcomes = {
        name: Outcome(
            failed=name in stats["failures"] or name in stats["dark"],
            changed=name in stats["changed"],
            said="\n".join(str(message) for message in said[name] if message),
        )
        for name in names
    }
    with (WORK / "outcomes.log").open("a") as log:  # pytest shows them only once every test has run
        log.writelines(f"{name}: {outcome}\n" for name, outcome in outcomes.items())
    return outcomes


def succeeded(outcome):
    assert not outcome.failed, outcome.said
    return outcome


def refused(outcome):
    """Return the messages of a run that must have failed."""
    assert outcome.failed, outcome.said
    return outcome.said


def reboot(host):
    """Stand in for a reboot, which a container cannot do: the module that was built is now the loaded one."""
    ((version, _),) = set(modules(host).values())
    earlier = """sed -i 's/"reboot_after": "[^"]*"/"reboot_after": "earlier"/' /var/lib/gpufleet/driver.json"""
    as_root(host, f"echo {version} >/run/loaded-driver; {earlier}")


def modules(host):
    """Return the version and flavour of each kernel's NVIDIA module."""
    script = """for module in $(find /usr/lib/modules -name nvidia.ko); do
        echo "$module" "$(modinfo -F version $module)" "$(modinfo -F license $module)"; done"""
    rows = (line.split(maxsplit=2) for line in as_root(host, script).splitlines())
    return {
        path.split("/")[4]: (version, "proprietary" if licence == "NVIDIA" else "open")
        for path, version, licence in rows
    }


def packages(host):
    """Return the name and version of each installed package."""
    script = """if command -v dnf >/dev/null; then rpm -qa --qf 'installed %{NAME} %{VERSION}-%{RELEASE}\\n'
        else dpkg-query --show --showformat='${db:Status-Status} ${Package} ${Version}\\n'; fi"""
    return set(re.findall(r"^installed (\S+) (\S+)$", as_root(host, script), re.MULTILINE))


def names(host):
    return {name for name, _ in packages(host)}


def driver_versions(installed):
    """Return the driver's packages among these, each with its version less the epoch and release."""
    return {name: found[2] for name, version in installed if (found := _DRIVER_VERSION.match(version))}


def note_beginning(host):
    (SHARED / f"{host}.packages.json").write_text(json.dumps(sorted(packages(host))))


def beginning(host):
    return {(name, version) for name, version in json.loads((SHARED / f"{host}.packages.json").read_text())}


def assert_driver(host, version, flavour, kernels):
    """Require one driver version throughout, built for exactly these kernels."""
    found = driver_versions(packages(host))
    assert {each for name, each in found.items() if "pinning" not in name} == {version}, found
    built = modules(host)
    assert built == dict.fromkeys(kernels, (version, flavour)), built


def assert_unharmed(host):
    """Require the kernels that the host began with and no others, and all its other software at the same versions."""
    before, now = beginning(host), packages(host)
    gained = sorted((name, version) for name, version in now - before if _KERNEL.match(name))
    lost = sorted((name, version) for name, version in before - now if not _DRIVER_VERSION.match(version))
    assert (gained, lost) == ([], []), f"{host} gained {gained} and lost {lost}"
