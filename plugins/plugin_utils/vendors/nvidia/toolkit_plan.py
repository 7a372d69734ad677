"""Choose where a CUDA toolkit comes from, its host compiler, and the cuDNN that fits. Pure."""

import re
from collections.abc import Sequence

from ....module_utils.common.schema import Facts, InstalledToolkit, LockRequest, RedistRequest, ToolkitPlan
from ...catalogue import loader
from ...catalogue.records import Catalogue
from ...catalogue.tables import ToolkitsTable
from ...common.errors import InputError, unknown
from ...common.schema import ToolkitOptions
from ...common.versions import satisfies, starts_with, version_key
from ...inputs.host import Host, has_common_glibc
from .driver_plan import package_system

TOOLKIT_SOURCES = ("auto", "conda-forge", "redist", "packages", "runfile")
_OLDEST = "10.1"
_PLATFORMS = {"x86_64": "linux-x86_64", "aarch64": "linux-sbsa"}


def toolkit_version(typed: object, catalogue: Catalogue) -> str:
    version = ".".join(str(typed).strip().split(".")[:2])
    known = [version for version in catalogue.toolkits if version_key(version) >= version_key(_OLDEST)]
    if version not in known:
        raise unknown("CUDA toolkit", str(typed), known)
    return version


def has_redist(version: str) -> bool:
    return any(row["version"] == version for row in loader.table("toolkits", ToolkitsTable)["redist"])


def foreign_toolkits(facts: Facts) -> list[InstalledToolkit]:
    """List the toolkits that gpufleet did not install.

    The probe also finds gpufleet's own, once /usr/local/cuda or PATH leads to one.
    """
    return [
        row for row in facts["toolkits"] if not row["path"].startswith(f"{facts['disk']['path'].rstrip('/')}/toolkits/")
    ]


def plan_toolkit(
    host: Host, found: Sequence[InstalledToolkit], options: ToolkitOptions, catalogue: Catalogue
) -> ToolkitPlan:
    """Choose a CUDA toolkit's source.

    `found` are the toolkits already on the host. The compiler, git and ninja always come from conda-forge.
    """
    version = toolkit_version(options["version"], catalogue)
    parts = {row["origin"]: row for row in loader.table("toolkits", ToolkitsTable)["parts"]}
    label = next(
        (row["label"] for row in loader.table("toolkits", ToolkitsTable)["redist"] if row["version"] == version), None
    )
    runfile = next((row for row in options["runfiles"] if toolkit_version(row["version"], catalogue) == version), None)
    existing = next((row["path"] for row in found if row["version"] == version), None)
    available = {
        "existing": existing if options["source"] == "auto" else None,
        "runfile": runfile,
        "conda-forge": version_key(version) >= version_key(parts["conda-forge"]["since"]),
        "redist": label,
        "packages": options["source"] == "packages",
    }
    source = next((name for name, there in available.items() if there and options["source"] in ("auto", name)), None)
    if source is None:
        others = [name for name in ("conda-forge", "redist") if available[name]]
        way_out = " or ".join([*others, "packages", "a runfile in cuda_toolkit_runfiles"])
        raise InputError(f"CUDA {version} is not available from the source {options['source']}; use {way_out}")
    wanted = list(parts[source]["compiler"]) if source in parts else []
    if source in parts and options["libraries"]:
        wanted += parts[source]["libraries"]
    gcc = catalogue.toolkits[version].gcc
    # A ceiling, since conda-forge's nvcc packages sometimes ask for an older gcc than NVIDIA does.
    conda = [
        f"gxx<{gcc + 1}",
        "git",
        "ninja",
        *([f"cuda-version={version}", *wanted] if source == "conda-forge" else []),
    ]
    manifest: RedistRequest = {
        "product": "cuda",
        "label": str(label),
        "parts": wanted,
        "required": parts["redist"]["required"],
    }
    return {
        "name": f"cuda-{version}",
        "version": version,
        "source": source,
        "gcc": gcc,
        "home": {"existing": existing, "packages": f"/usr/local/cuda-{version}"}.get(source),
        "file": {"location": runfile["location"], "sha256": runfile.get("sha256")} if runfile else None,
        "packages": [f"cuda-toolkit-{version.replace('.', '-')}"] if source == "packages" else [],
        "system": package_system(host, "nvidia", options["nvidia_url"]) if source == "packages" else None,
        "lock_request": _lock_request(host, conda, manifest if source == "redist" else None),
        "warnings": [
            f"nvcc {version} cannot compile for compute capability {capability}"
            for capability in host.capabilities
            if not compiles_for(version, capability, catalogue)
        ],
    }


def plan_cudnn(host: Host, options: ToolkitOptions, catalogue: Catalogue) -> ToolkitPlan:
    cuda, archive = toolkit_version(options["cuda"], catalogue), options["archive"]
    typed = str(options["version"]).strip()
    if typed == "auto" and archive:
        typed = next(iter(re.findall(r"\d+\.\d+\.\d+(?:\.\d+)?", archive.rpartition("/")[2])), "")
    releases = [row for row in loader.table("toolkits", ToolkitsTable)["cudnn"] if satisfies(cuda, row["cuda"])]
    fitting = [
        row["version"]
        for row in releases
        if not _misfit(row["version"], cuda, host, catalogue)
        and version_key(host.glibc or "9") >= version_key(row["glibc"])
    ]
    if typed != "auto" and not re.fullmatch(r"\d+\.\d+\.\d+(\.\d+)?", typed):
        raise InputError("cudnn_version must be `auto` or a version such as 8.9.7; the archive's name may not tell it")
    if typed == "auto" and not fitting:
        raise InputError(
            f"no cuDNN serves CUDA {cuda} on this host's GPUs and glibc; use another toolkit in cudnn_cuda"
        )
    version = fitting[0] if typed == "auto" else next((v for v in fitting if starts_with(v, typed)), typed)
    if problem := _misfit(version, cuda, host, catalogue):
        raise InputError(f"{problem}; use {f'cuDNN {fitting[0]}' if fitting else 'another toolkit'}")
    label, major = ".".join(version.split(".")[:3]), cuda.partition(".")[0]
    source = options["source"]
    if source == "auto":
        source = "archive" if archive else "redist"
    if not archive and (source == "archive" or version_key(version) < (8, 5)):
        raise InputError(f"cuDNN {version} needs NVIDIA's archive of it; name that in cudnn_archive")
    system = package_system(host, "nvidia", options["nvidia_url"]) if source == "packages" else None
    manifest: RedistRequest = {
        "product": "cudnn",
        "label": label,
        "parts": ["cudnn"],
        "required": ["cudnn"],
        "variant": f"cuda{major}",
    }
    return {
        "name": f"cudnn-{label}-cuda{major}",
        "version": label,
        "source": source,
        "reason": "pinned by you"
        if typed != "auto"
        else f"the newest that fits CUDA {cuda}, the GPUs and glibc {host.glibc}",
        "file": {"location": archive, "sha256": options["archive_sha256"]} if archive else None,
        "packages": _cudnn_packages(label, major, system["manager"]) if system else [],
        "system": system,
        "lock_request": _lock_request(host, [], manifest) if source == "redist" else None,
        "warnings": [],
    }


def _lock_request(host: Host, conda: list[str], manifest: RedistRequest | None) -> LockRequest:
    # The compiler's sysroot follows this glibc, so what it builds runs on every host of the same tier.
    glibc = "2.28" if has_common_glibc(host) else "2.17"
    redist: RedistRequest | None = {**manifest, "platform": _PLATFORMS[host.machine]} if manifest else None
    return {"machine": host.machine, "glibc": glibc, "conda": conda, "redist": redist}


def compiles_for(version: str, capability: str, catalogue: Catalogue) -> bool:
    """Tell whether a toolkit can compile for a GPU. A toolkit drops a generation when the drivers that it needs do."""
    generation = catalogue.generation(capability)
    family = catalogue.generation(f"{version_key(capability)[0]}.0")
    floor = version_key(catalogue.toolkits[version].floor)[0]
    return version_key(version) >= version_key(family.cuda) and (generation.last is None or floor < generation.last)


def _misfit(version: str, cuda: str, host: Host, catalogue: Catalogue) -> str | None:
    if version_key(version) < (7,):
        return f"cuDNN {version} is older than any that gpufleet knows"
    floor = catalogue.cudnn_floor(version)
    if host.capabilities and version_key(host.capabilities[0]) < version_key(floor):
        return f"cuDNN {version} needs compute capability {floor}, and this host has {host.capabilities[0]}"
    have = {"cuda": cuda, "capability": (host.capabilities or ["0"])[-1]}
    for row in loader.table("toolkits", ToolkitsTable)["cudnn_limits"]:
        key = "cuda" if "cuda" in row else "capability"
        if version_key(have[key]) >= version_key(row[key]) and version_key(version) < version_key(row["since"]):
            return (
                f"{'CUDA' if key == 'cuda' else 'compute capability'} {have[key]} needs cuDNN {row['since']} or later"
            )
    return None


def _cudnn_packages(label: str, major: str, manager: str) -> list[str]:
    if version_key(label) < (9,):
        raise InputError("cuDNN 8's packages do not name their CUDA version; use the source redist or an archive")
    headers = [f"libcudnn9-headers-cuda-{major}"] if version_key(label) >= (9, 10) else []
    names = [f"libcudnn9-cuda-{major}", f"libcudnn9-{'dev' if manager == 'apt' else 'devel'}-cuda-{major}", *headers]
    return [f"{name}{'=' if manager == 'apt' else '-'}{label}.*" for name in names]
