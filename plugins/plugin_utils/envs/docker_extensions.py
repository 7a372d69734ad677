"""The steps of a Dockerfile that compile an extension, with the programs that do so on a host."""

import base64
import gzip
import json
import textwrap
from collections.abc import Iterator
from pathlib import Path
from shlex import join, quote

from ...module_utils.common import git_checkout
from ...module_utils.common.formats import WHEEL_FORMAT
from ...module_utils.common.schema import ExtensionRecipe, StackPlan
from ...module_utils.extensions.wheel_build import job_of
from ...module_utils.fetch import sdists
from ...module_utils.prefix import toolkits
from ...module_utils.prefix.store import WHEEL_RECORDS, site_packages
from ..common.errors import InputError
from ..extensions import recipes
from ..inputs import local_sources
from .docker_steps import PATCH, PREFIX, inside, run, write

_BUILD = Path("/tmp/build")
_SDIST_URL = r's/^sdist = .*url = "\([^"]*\)".*/\1/p'
_UNPACK = "tar -xf ../source.tar --strip-components=1"
# A step is one argument of the shell, which Linux limits to 128 KiB. An image has at most 127 layers.
_PART, _PARTS = 96_000, 20


def steps(build: ExtensionRecipe, stack: StackPlan, root: Path) -> Iterator[str]:
    pins, site = stack["pins"], site_packages(root, stack["pins"]["python"])
    variables, paths = toolkits.cuda_exports(PREFIX / "toolkits" / f"cuda-{pins['cuda']}")
    variables |= {"TORCH_CUDA_ARCH_LIST": pins["arch_list"], **build["variables"]}
    if build["includes"]:
        variables["CPATH"] = ":".join(str(site / folder) for folder in build["includes"])
    assignments = join(f"{name}={value}" for name, value in variables.items())
    commands = [
        f'export MAX_JOBS=$JOBS PATH={":".join(paths)}:"$PATH" {assignments}',
        f"mkdir -p {_BUILD}/source",
        f"cd {_BUILD}/source",
        *_fetching(build, root),
    ]
    if build["patch"]:
        commands += [write(_BUILD / "changes.patch", build["patch"]), f"{PATCH} ../changes.patch"]
    commands += [write(_BUILD / "programs" / name, text) for name, text in recipes.programs().items()]
    record = {"format": WHEEL_FORMAT, "key": "exported", "distribution": "@DISTRIBUTION@"}
    path = root / WHEEL_RECORDS / f"{build['name']}.json"
    yield f"# {build['name']}\nARG JOBS=2"
    if "path" in build["source"]:
        yield from _embedding(build)
    yield run(
        *commands,
        write(_BUILD / "job.json", json.dumps(job_of(build, pins["arch_list"]))),
        f"{root}/bin/python {_BUILD}/programs/build_wheel.py",
        f"cd {_BUILD}/dist",
        inside(root, f"uv pip install --no-index --no-deps --no-cache --python={root}/bin/python *.whl"),
        write(path, json.dumps({**record, "modules": build["modules"], "imports": build.get("imports", [])})),
        f'sed -i "s/@DISTRIBUTION@/$(ls *.whl | cut -d- -f1,2)/" {path}',
        f"rm -rf {_BUILD}",
    )


def _fetching(build: ExtensionRecipe, root: Path) -> list[str]:
    source = build["source"]
    if "setup" in source:
        return [write(_BUILD / "source/setup.py", source["setup"])]
    if "git" in source:
        commands = git_checkout.for_extension(source["git"], source["commit"], build.get("submodules"))
        return [join(["git", *command]) for command in commands]
    if "path" in source:
        return ["base64 -d ../source.txt >../source.tar", _UNPACK]
    if "location" in source:
        return _downloading(quote(source["location"]), source["sha256"])
    find = join(["uv", *sdists.FIND, f"--python={root}/bin/python"])
    return [
        *(write(_BUILD / name, text) for name, text in sdists.search_files(source).items()),
        inside(root, f'cd .. && UV_SYSTEM_CERTS=1 {find} ${{PYPI_INDEX:+--default-index="$PYPI_INDEX"}}'),
        *_downloading(f'"$(sed -n {quote(_SDIST_URL)} ../pylock.toml)"', source["sha256"]),
    ]


def _downloading(url: str, sha256: str) -> list[str]:
    """Return the commands that fetch and unpack an archive. `url` is a word for the shell."""
    check = f"echo '{sha256}  ../source.tar' | sha256sum --check --quiet"
    return [f"curl -fsSL --retry 3 -o ../source.tar {url}", check, _UNPACK]


def _embedding(build: ExtensionRecipe) -> Iterator[str]:
    """Write a local source into the Dockerfile, which has no context to copy it from."""
    with local_sources.packed(Path(build["source"]["path"])) as archive:
        data = archive.read_bytes()
    if Path(build["source"]["path"]).is_dir():
        data = gzip.compress(data, mtime=0)
    parts = textwrap.wrap(base64.b64encode(data).decode(), _PART) if len(data) * 4 // 3 <= _PART * _PARTS else []
    if not parts:
        raise InputError(
            f"the source of {build['name']} is over 1.4 MB when packed, which a Dockerfile cannot hold; "
            "name it by `git` or `url`"
        )
    for part in parts:
        yield run(
            write(_BUILD / "part.txt", "\n".join(textwrap.wrap(part, 1000))), f"cd {_BUILD}; cat part.txt >>source.txt"
        )
