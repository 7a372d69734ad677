"""Build signed stubs of Ubuntu, Debian's kernel and NVIDIA's repository. It runs in the container `archive`.

The relations of Ubuntu's drivers are those of canonical/nvidia-graphics-drivers, and those of its kernels are as
apt shows them in public bug reports. NVIDIA publishes no source of its metapackages, so theirs are a model of its
installation guide. Its argument is the address of the site, or `later` to add a patch release of driver 580.
"""

import sys
import tempfile
from pathlib import Path

from stubs import DKMS, NVIDIA_SMI, SITE, Package, branch_of, call, kernel_module, make_key, nvcc, nvidia_folder

UBUNTU = {
    "noble": {"kernels": ["6.8.0-50.51", "6.8.0-90.91"], "drivers": ["580.95.05"]},
    "resolute": {"kernels": ["7.0.0-14.14", "7.0.0-22.22"], "drivers": ["580.95.05", "595.58.03"]},
}
HWE_KERNELS = ["6.14.0-27.27~24.04.1", "6.14.0-37.37~24.04.1"]
NVIDIA = {
    "debian12": ["570.172.08", "580.82.07", "580.95.05", "595.58.03", "620.70.06"],
    "ubuntu2404": ["570.172.08", "580.95.05", "595.58.03", "620.70.06"],
}
PATCH_RELEASE = "580.105.08"
KEYRING = "/usr/share/keyrings/cuda-archive-keyring.gpg"


def exactly(version, *names):
    return [f"{name} (= {version})" for name in names]


def build_tools():
    plain = ["gcc", "make", "libibumad3", "ocl-icd-libopencl1"]
    return [
        Package(
            "dkms",
            "3.0.11-1",
            ["gcc", "make"],
            recommends=["linux-headers-generic | linux-headers-amd64"],
            files={"/usr/sbin/dkms": DKMS.replace("FOLDER", "updates/dkms")},
        ),
        Package("build-essential", "12.10-1", ["gcc", "make"]),
        Package("infiniband-diags", "50.0-2", ["libibumad3"]),
        *(Package(name, "1.0-1") for name in plain),
    ]


def kernel(release, version):
    return [
        Package(
            f"linux-image-{release}", version, [f"linux-modules-{release}"], files={f"/boot/vmlinuz-{release}": ""}
        ),
        Package(f"linux-modules-{release}", version, files={f"/usr/lib/modules/{release}/modules.order": ""}),
        Package(f"linux-headers-{release}", version, files={f"/usr/lib/modules/{release}/build/Makefile": ""}),
    ]


def ubuntu_release(version):
    return f"{version.split('~')[0].rpartition('.')[0]}-generic"


def ubuntu_metapackages(version, flavour):
    image, headers = f"linux-image-{flavour}", f"linux-headers-{flavour}"
    return [
        Package(f"linux-{flavour}", version, exactly(version, image, headers)),
        Package(image, version, [f"linux-image-{ubuntu_release(version)}"]),
        Package(headers, version, [f"linux-headers-{ubuntu_release(version)}"]),
    ]


def cloud_metapackages(version):
    """Return those of Ubuntu's cloud images, whose headers come through the generic flavour's metapackage."""
    return [
        Package("linux-virtual", version, exactly(version, "linux-image-virtual", "linux-headers-virtual")),
        Package("linux-image-virtual", version, [f"linux-image-{ubuntu_release(version)}"]),
        Package("linux-headers-virtual", version, exactly(version, "linux-headers-generic")),
    ]


def module(name, version, full, needs):
    """Return a package that builds its module as it is installed. No two of them can be installed together."""
    is_open = "open" in name
    return Package(
        name,
        full,
        ["dkms", *needs],
        ["nvidia-dkms-kernel"],
        ["nvidia-dkms-kernel"],
        files={f"/usr/src/nvidia-{version}/nvidia.ko": kernel_module(version, is_open)},
        after_install="dkms install",
        before_removal="dkms remove",
    )


def sole(name, version, kind, needs=(), **more):
    """Return a package that excludes the others of its kind, as those of Ubuntu's branches do."""
    return Package(name, version, list(needs), [kind], [kind], **more)


def ubuntu_driver(version):
    branch, full = f"{branch_of(version)}-server", f"{version}-0ubuntu1"
    common, compute = f"nvidia-kernel-common-{branch}", f"libnvidia-compute-{branch}"
    firmware = f"nvidia-firmware-{branch}-{version}"
    packages = [
        Package(firmware, full),
        sole(common, full, "nvidia-kernel-common", [firmware]),
        sole(compute, full, "libnvidia-compute", ["ocl-icd-libopencl1", *exactly(full, common)]),
        sole(f"nvidia-compute-utils-{branch}", full, "nvidia-persistenced", [compute]),
        sole(f"nvidia-utils-{branch}", full, "nvidia-smi", [compute], files={"/usr/bin/nvidia-smi": NVIDIA_SMI}),
        sole(f"nvidia-fabricmanager-{branch_of(version)}", full, "nvidia-fabricmanager"),
    ]
    for name in (branch, f"{branch}-open"):
        parts = [f"nvidia-headless-no-dkms-{name}", f"nvidia-dkms-{name}"]
        packages += [
            sole(f"nvidia-headless-{name}", full, "nvidia-headless", parts),
            Package(parts[0], full, exactly(full, common, compute, f"nvidia-compute-utils-{branch}")),
            module(parts[1], version, full, exactly(full, common)),
        ]
    return packages


def ubuntu_cuda():
    """Return Ubuntu's own CUDA toolkit, which has NVIDIA's name and needs a driver's library, but is no driver."""
    return [
        Package("nvidia-cuda-toolkit", "12.0.140-4", ["nvidia-cuda-dev"]),
        Package("nvidia-cuda-dev", "12.0.146-4", ["libnvidia-compute"]),
    ]


def pinning(branch, sources):
    pin = f"Package: {' '.join(f'src:{name}:any' for name in sources)}\nPin: version {branch}*\nPin-Priority: 1000\n"
    files = {"/etc/apt/preferences.d/nvidia-driver-pin": pin}
    return sole(f"nvidia-driver-pinning-{branch}", f"{branch}-1", "nvidia-driver-pinning", files=files)


def nvidia_driver(version, system):
    """Return one release. The names of its parts hold the branch only on Ubuntu, and only before 590."""
    branch, full = branch_of(version), f"{version}-1"
    if system == "debian12":
        library, tools = "libcuda1", "nvidia-driver-cuda"
        closed, opened = "nvidia-kernel-dkms", "nvidia-kernel-open-dkms"
    else:
        suffix = f"-{branch}" if branch < 590 else ""
        library, tools = f"libnvidia-compute{suffix}", f"nvidia-utils{suffix}"
        closed, opened = f"nvidia-dkms{suffix}", f"nvidia-dkms{suffix}-open"
    parts = [
        sole(library, full, "libnvidia-compute"),
        sole(tools, full, "nvidia-smi", exactly(full, library), files={"/usr/bin/nvidia-smi": NVIDIA_SMI}),
        module(closed, version, full, []),
        module(opened, version, full, []),
    ]
    for part in parts:
        part.source = f"nvidia-graphics-drivers-{branch}"
    manager = "nvidia-fabricmanager" if branch >= 580 else f"nvidia-fabricmanager-{branch}"
    packages = [*parts, Package(manager, full, source="nvidia-fabricmanager")]
    for name, flavour in (("cuda-drivers", closed), ("nvidia-open", opened)):
        needs = exactly(full, library, tools, flavour)
        if branch < 590:
            packages.append(Package(f"{name}-{branch}", full, needs, source=name))
            needs = exactly(full, f"{name}-{branch}")
        packages.append(Package(name, full, needs))
    return packages


def beside_the_driver(system, address):
    toolkit, cudnn = "12.8.1-1", "9.10.2.21-1"
    url = f"{address}/compute/cuda/repos/{system}/x86_64"
    keyring = {
        KEYRING: call("gpg", "--export", "stubs"),
        f"/etc/apt/sources.list.d/cuda-{system}-x86_64.list": f"deb [signed-by={KEYRING}] {url}/ /\n",
        "/etc/apt/preferences.d/cuda-repository-pin-600": "Package: *\nPin: release l=NVIDIA CUDA\nPin-Priority: 600\n",
    }
    pinned = ["cuda-drivers", "nvidia-open", "nvidia-fabricmanager"]
    return [
        Package("cuda-keyring", "1.1-1", files=keyring),
        Package("cuda-12-8", toolkit, ["cuda-runtime-12-8", "cuda-toolkit-12-8"]),
        Package("cuda-runtime-12-8", toolkit, ["nvidia-open (>= 570.124.06)"]),
        Package("cuda-toolkit-12-8", toolkit, ["cuda-nvcc-12-8"]),
        Package("cuda-nvcc-12-8", toolkit, ["build-essential"], files=nvcc("12.8")),
        Package("libcudnn9-cuda-12", cudnn),
        Package("libcudnn9-headers-cuda-12", cudnn),
        Package("libcudnn9-dev-cuda-12", cudnn, exactly(cudnn, "libcudnn9-cuda-12", "libcudnn9-headers-cuda-12")),
        Package("nvlsm", "2025.06.5-1", ["libibumad3"]),
        Package("libnvidia-container1", "1.17.8-1"),
        Package("nvidia-container-toolkit", "1.17.8-1", ["libnvidia-container1"]),
        *(pinning(branch, [f"nvidia-graphics-drivers-{branch}", *pinned]) for branch in (580, 595, 620)),
    ]


def build(folder, packages):
    folder.mkdir(parents=True, exist_ok=True)
    for package in packages:
        fields = {
            "Package": package.name,
            "Version": package.version,
            "Source": package.source,
            "Architecture": "amd64",
            "Maintainer": "gpufleet",
            "Depends": ", ".join(package.needs),
            "Recommends": ", ".join(package.recommends),
            "Provides": ", ".join(package.provides),
            "Conflicts": ", ".join(package.conflicts),
            "Replaces": ", ".join(package.conflicts),
            "Description": "stub",
        }
        with tempfile.TemporaryDirectory() as work:
            package.write_files(Path(work))
            control = Path(work, "DEBIAN")
            control.mkdir()
            (control / "control").write_text("".join(f"{name}: {text}\n" for name, text in fields.items() if text))
            for name, script in (("postinst", package.after_install), ("prerm", package.before_removal)):
                if script:
                    (control / name).write_text(f"#!/bin/sh\n{script}\n")
                    (control / name).chmod(0o755)
            Path(work).chmod(0o755)
            call("dpkg-deb", "-Znone", "--build", work, folder)


def sign(folder, **fields):
    for old in folder.glob("*Release"):
        old.unlink()
    options = [f"-oAPT::FTPArchive::Release::{name}={value}" for name, value in fields.items()]
    (folder / "Release").write_bytes(call("apt-ftparchive", *options, "release", folder))
    call("gpg", "--clearsign", f"--output={folder}/InRelease", folder / "Release")


def publish_suite(origin, suite, components):
    """Add packages, by component, to a suite of a distribution's archive."""
    root = SITE / origin.lower()
    for component, packages in components.items():
        build(root / f"pool/{suite}/{component}", packages)
    listed = [folder.name for folder in (root / f"pool/{suite}").iterdir()]
    for component in listed:
        index = root / f"dists/{suite}/{component}/binary-amd64/Packages"
        index.parent.mkdir(parents=True, exist_ok=True)
        index.write_bytes(call("apt-ftparchive", "packages", f"pool/{suite}/{component}", cwd=root))
    fields = {"Origin": origin, "Label": origin, "Suite": suite, "Codename": suite, "Components": " ".join(listed)}
    sign(root / f"dists/{suite}", Architectures="amd64", **fields)


def publish_nvidia(system, packages):
    folder = nvidia_folder(system, "3bf863cc.pub")
    build(folder, packages)
    (folder / "Packages").write_bytes(call("apt-ftparchive", "packages", ".", cwd=folder))
    sign(folder, Origin="NVIDIA", Label="NVIDIA CUDA")


def publish_ubuntu(suite, kernels, drivers):
    """Publish a release. It keeps old kernels but only the newest metapackages; the suite `past` has the older ones."""
    images, metapackages = [], [[], []]
    for age, (version, hwe) in enumerate(zip(kernels, HWE_KERNELS, strict=True)):
        images += kernel(ubuntu_release(version), version)
        metapackages[age] += ubuntu_metapackages(version, "generic") + cloud_metapackages(version)
        if suite == "noble":
            images += kernel(ubuntu_release(hwe), hwe)
            metapackages[age] += ubuntu_metapackages(hwe, "generic-hwe-24.04")
    publish_suite("Ubuntu", f"{suite}-past", {"main": metapackages[0]})
    components = {
        "main": build_tools() + images + metapackages[1],
        "restricted": [package for version in drivers for package in ubuntu_driver(version)],
        "multiverse": ubuntu_cuda(),
    }
    publish_suite("Ubuntu", suite, components)


def publish(address):
    make_key()
    for suite, contents in UBUNTU.items():
        publish_ubuntu(suite, **contents)
    debian = [
        *build_tools(),
        *kernel("6.1.0-40-amd64", "6.1.153-1"),
        Package("linux-image-amd64", "6.1.153-1", ["linux-image-6.1.0-40-amd64"]),
        Package("linux-headers-amd64", "6.1.153-1", ["linux-headers-6.1.0-40-amd64"]),
    ]
    publish_suite("Debian", "bookworm", {"main": debian, "contrib": [], "non-free": [], "non-free-firmware": []})
    for system, versions in NVIDIA.items():
        drivers = [package for version in versions for package in nvidia_driver(version, system)]
        publish_nvidia(system, drivers + beside_the_driver(system, address))


def publish_patch_release():
    publish_suite("Ubuntu", "noble", {"restricted": ubuntu_driver(PATCH_RELEASE)})
    publish_nvidia("debian12", nvidia_driver(PATCH_RELEASE, "debian12"))


if __name__ == "__main__":
    if sys.argv[1] == "later":
        publish_patch_release()
    else:
        publish(sys.argv[1])
