"""The part of a bundle that installs gpufleet itself, with its Python and dependencies, where there is no network."""

import json
import os
from importlib import metadata
from pathlib import Path

from ansible_collections.gpufleet.stack.plugins.module_utils.common.files import read, write
from ansible_collections.gpufleet.stack.plugins.module_utils.prefix import micromamba
from ansible_collections.gpufleet.stack.plugins.plugin_utils.common.paths import COLLECTION
from packaging.requirements import Requirement

_PARTS = ("plugins", "roles", "playbooks", "meta", "inventories/local")
_INSTALL = """#!/bin/sh
# Install gpufleet into a new folder, with no network: sh install.sh FOLDER
set -eu
[ $# = 1 ] && [ ! -e "$1" ] || { echo "usage: sh $0 FOLDER, which must not exist yet" >&2; exit 2; }
here=$(cd "$(dirname "$0")" && pwd)
case $1 in /*) target=$1 ;; *) target=$PWD/$1 ;; esac
case $target in *[!A-Za-z0-9_./+@,=~-]*) echo "$target must have no spaces or shell characters" >&2; exit 2 ;; esac
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
ln -s "$here/conda" "$scratch/conda"
{ echo @EXPLICIT; sed "s|^|file://$scratch/conda/|" "$here/conda.txt"; } >"$scratch/list.txt"
# The installers see none of this user's variables or settings.
alone() { env -i HOME="$scratch" PATH=/usr/bin:/bin TMPDIR="$scratch" PIP_CONFIG_FILE=/dev/null "$@"; }
alone "$here/micromamba" create -qy --no-rc --offline --always-copy \\
    -r "$scratch/root" -p "$target" -f "$scratch/list.txt"
alone "$target/bin/python" -m pip install -q --no-index --no-deps --root-user-action=ignore "$here"/wheels/*.whl
cp -R "$here"/lib/* "$target"/lib/python3.12/site-packages/
printf '#!/bin/sh\\nexec %s/bin/python -I -m gpufleet "$@"\\n' "$target" >"$target/bin/gpufleet"
chmod 755 "$target/bin/gpufleet"
echo "Installed $("$target/bin/gpufleet" --version) as $target/bin/gpufleet"
"""


def lock_request() -> dict[str, object]:
    """Return the direct dependencies at the versions that made the bundle."""
    names = sorted(Requirement(line).name for line in metadata.requires("gpufleet") or ())
    return {
        **{"machine": os.uname().machine, "glibc": "2.28", "python": "3.12", "conda": ["python=3.12", "pip"]},
        **{"build_requirements": [], "source_builds": [], "torch_variant": None, "as_of": None, "git": None},
        "requirements": [f"{name}=={metadata.version(name)}" for name in names],
    }


def files(gathered: Path) -> dict[str, Path]:
    """Return the files by their names in the bundle. The playbook has fetched those of the lock."""
    fetched = json.loads(read(gathered / "own.json"))
    installer, *conda = map(Path, fetched["conda"])
    write(gathered / "install.sh", _INSTALL, 0o755)
    write(gathered / "conda.txt", "".join(f"{path.name}\n" for path in conda))
    write(gathered / "METADATA", metadata.distribution("gpufleet").read_text("METADATA") or "")
    found = {
        "install.sh": gathered / "install.sh",
        "conda.txt": gathered / "conda.txt",
        "micromamba": micromamba.installer_of(installer),
        f"lib/gpufleet-{metadata.version('gpufleet')}.dist-info/METADATA": gathered / "METADATA",
        **{f"conda/{path.name}": path for path in conda},
        **{f"wheels/{Path(path).name}": Path(path) for path in fetched["wheels"]},
        **_tree("lib/gpufleet", Path(__file__).parents[1]),
    }
    home = "lib/ansible_collections/gpufleet/stack"
    found |= {f"{home}/{name}": COLLECTION / name for name in ("galaxy.yml", "requirements.txt")}
    for part in _PARTS:
        found |= _tree(f"{home}/{part}", COLLECTION / part)
    return {f"controller/{name}": path for name, path in found.items()}


def _tree(name: str, folder: Path) -> dict[str, Path]:
    paths = (path for path in folder.rglob("*") if path.is_file() and "__pycache__" not in path.parts)
    return {f"{name}/{path.relative_to(folder)}": path for path in paths}
