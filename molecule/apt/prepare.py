"""Turn the hosts into Ubuntu and Debian with stub archives, each with its own past."""

from lab import as_root
from package_rig import hosts, note_beginning, on_each, open_archive, plug_in
from posing import become, commands


def prepare(name):
    host = hosts()[name]
    plug_in(name, host["cards"])
    start = become(host["system"], host["metapackage"], host.get("up_to_date", False))
    as_root(name, commands(host["system"]) + start + host.get("history", ""))
    note_beginning(name)


if __name__ == "__main__":
    open_archive()
    on_each(prepare, hosts())
