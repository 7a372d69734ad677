"""Record what a release stores, prints and offers: `python tests/released/record.py VERSION`.

The release is taken from git's history, and all that is recorded is made by its code.
"""

import json
import os
import platform
import subprocess
import sys
import tempfile
from pathlib import Path

HERE = Path(__file__).resolve().parent
sys.path.insert(0, str(HERE.parent))

import surface  # noqa: E402
from released import lab  # noqa: E402
from support import files, serve  # noqa: E402

# What is kept after the rollback, by its pattern below the lab's folder.
STORED = (
    ".gpufleet/locks/pytorch-*.json",
    ".gpufleet/hosts/**/*.json",
    "hosts/a/generations/pytorch/.rolled-back",
    "hosts/a/generations/pytorch/[0-9]*/etc/gpufleet/state.json",
    "hosts/a/verified/*.json",
)


def stored(folder, *patterns):
    paths = (path for pattern in patterns for path in folder.glob(pattern))
    return {str(path.relative_to(folder)).replace(".gpufleet/", "controller/"): path.read_text() for path in paths}


def anonymous(text, folder):
    """Replace the two things that tell where it was recorded."""
    return text.replace(str(folder), "/srv/lab").replace(f'"{platform.release()}"', '"6.1.0"')


def record(version, scratch):
    source, folder = lab.checkout(version, scratch / "source"), scratch / "lab"
    kept, lines = {}, set(surface.PINNED.read_text().splitlines())
    with serve(lab.mirror(scratch / "web")) as url:
        hosts = lab.Lab(folder, url, source)
        for command, printed in lab.use_every_command(hosts):
            lines |= set(surface.keys(surface.OF_A_HOST.format(command), printed))
            if command == "status":
                kept = stored(folder, *STORED) | {"status.json": json.dumps(printed) + "\n"}
        hosts.apex_key()
    kept |= stored(folder, ".gpufleet/locks/apex-*.json")
    files(HERE / f"stored-{version}", {name: anonymous(text, folder) for name, text in kept.items()})
    surface.PINNED.write_text("".join(f"{line}\n" for line in sorted(lines)))
    for command in ([HERE.parent / "surface.py"], [HERE / "plans.py", version]):
        subprocess.run([sys.executable, *command], env={**os.environ, **lab.paths_of(source)}, check=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        record(sys.argv[1], Path(temporary))
