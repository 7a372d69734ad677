"""Build signed stubs of Rocky Linux 9 and 10, EPEL and NVIDIA's repository. It runs in the container `archive`.

The relations are those of the kernel's and Fedora's dkms spec files, and of NVIDIA/yum-packaging-nvidia-driver,
-dkms-nvidia and -nvidia-kmod-common. NVIDIA publishes no spec of its metapackages, so theirs follow dnf's output in
public bug reports. Its argument is the address of the site, or `later` to add a patch release of driver 580.
"""

import sys
import tempfile
from collections import defaultdict
from pathlib import Path

from stubs import DKMS, NVIDIA_SMI, SITE, Package, branch_of, call, kernel_module, make_key, nvcc, nvidia_folder

KERNELS = {
    9: ["5.14.0-611.5.1.el9_7", "5.14.0-611.13.1.el9_7", "5.14.0-611.20.1.el9_7"],
    10: ["6.12.0-124.8.1.el10_1", "6.12.0-124.21.1.el10_1"],
}
RETIRED_KERNEL = "5.14.0-570.58.1.el9_6"  # Rocky moves a point release to its vault when the next one is out
DRIVERS = {
    9: ["550.163.01", "570.172.08", "580.82.07", "580.95.05", "595.45.04"],
    10: ["580.82.07", "580.95.05", "595.45.04"],
}
PATCH_RELEASE = "580.105.08"
KEY_FILES = {9: "D42D0685.pub", 10: "CDF6BA43.pub"}
PLUGINS = "/usr/lib/python3/dist-packages/dnf-plugins"


def kernel(version):
    release = f"{version}.x86_64"
    only = "installonlypkg(kernel)"
    modules_only = "installonlypkg(kernel-module)"
    core, modules_core, modules = (f"kernel-{part}uname-r = {release}" for part in ("", "modules-core-", "modules-"))
    return [
        Package("kernel", version, [core, modules_core, modules], [only]),
        Package(
            "kernel-core",
            version,
            [modules_core],
            [only, core, f"kernel = {version}"],
            files={f"/boot/vmlinuz-{release}": ""},
        ),
        Package(
            "kernel-modules-core",
            version,
            [core],
            [modules_only, modules_core],
            files={f"/usr/lib/modules/{release}/modules.order": ""},
        ),
        Package("kernel-modules", version, [core, modules_core], [modules_only, modules]),
        Package(
            "kernel-devel",
            version,
            ["gcc", "make", "elfutils-libelf-devel"],
            [only, f"kernel-devel-uname-r = {release}"],
            files={f"/usr/src/kernels/{release}/Makefile": "", f"/usr/lib/modules/{release}/build/Makefile": ""},
        ),
        # Unlike the others, only one version of it can be installed.
        Package("kernel-devel-matched", version, [f"kernel-devel = {version}", f"kernel-core = {version}"]),
    ]


def base_system(el, address):
    version = f"1.0-1.el{el}"
    epel = f"[epel]\nname=EPEL\nbaseurl={address}/epel/{el}\ngpgcheck=1\ngpgkey=file:///etc/pki/rpm-gpg/stubs\n"
    plain = ["make", "elfutils-libelf-devel", "createrepo_c", "egl-wayland", "ocl-icd", "libibumad", "pciutils"]
    return [
        Package("rocky-release", version, provides=["/bin/sh", "system-release", f"system-release(releasever) = {el}"]),
        Package("epel-release", version, files={"/etc/yum.repos.d/epel.repo": epel}),
        Package("gcc", version, ["make"]),
        Package("infiniband-diags", version, ["libibumad"]),
        Package("dnf-plugins-core", version, after_install=f"cp /opt/dnf-plugins/download.py {PLUGINS}"),
        Package(
            "python3-dnf-plugin-versionlock",
            version,
            after_install=f"cp /opt/dnf-plugins/versionlock.py {PLUGINS}; touch /etc/dnf/plugins/versionlock.list",
        ),
        *(Package(name, version) for name in plain),
        *(package for each in KERNELS[el] for package in kernel(each)),
    ]


def epel(el):
    needs = ["gcc", "make", "elfutils-libelf-devel", "(kernel-devel-matched if kernel-core)"]
    return [Package("dkms", f"3.2.1-1.el{el}", needs, files={"/usr/sbin/dkms": DKMS.replace("FOLDER", "extra")})]


def driver(version, el):
    full = f"3:{version}-1.el{el}"

    def same(*names):
        return [f"{name} = 3:{version}" for name in names]

    def module(name, rival, folder):
        return Package(
            name,
            full,
            ["dkms", *same("nvidia-kmod-common")],
            same("nvidia-kmod"),
            [rival],
            files={f"/usr/src/{folder}-{version}/nvidia.ko": kernel_module(version, "open" in name)},
            after_install="dkms install",
            before_removal='[ "$1" != 0 ] || dkms remove',
        )

    whole = same("nvidia-driver", "nvidia-driver-cuda", "nvidia-settings")
    packages = [
        Package("nvidia-driver", full, same("nvidia-driver-libs", "nvidia-kmod-common")),
        Package("nvidia-driver-libs", full, ["egl-wayland", *same("libnvidia-ml")]),
        Package("nvidia-driver-cuda-libs", full, same("libnvidia-ml"), ["libcuda.so.1()(64bit)"]),
        Package(
            "nvidia-driver-cuda",
            full,
            ["ocl-icd", *same("nvidia-driver-cuda-libs", "nvidia-kmod-common", "nvidia-persistenced")],
            files={"/usr/bin/nvidia-smi": NVIDIA_SMI},
        ),
        Package("nvidia-kmod-common", full, ["nvidia-modprobe", *same("nvidia-kmod")]),
        Package("nvidia-settings", full, same("nvidia-driver", "nvidia-libXNVCtrl")),
        *(
            Package(name, full)
            for name in ("libnvidia-ml", "nvidia-modprobe", "nvidia-persistenced", "nvidia-libXNVCtrl")
        ),
        module("kmod-nvidia-latest-dkms", "kmod-nvidia-open-dkms", "nvidia"),
        module("kmod-nvidia-open-dkms", "kmod-nvidia-latest-dkms", "nvidia-open"),
        Package("cuda-drivers", full, [*whole, *same("kmod-nvidia-latest-dkms")]),
        Package("nvidia-fabricmanager" if branch_of(version) >= 580 else "nvidia-fabric-manager", f"{version}-1"),
    ]
    if branch_of(version) >= 560:
        packages.append(Package("nvidia-open", full, [*whole, *same("kmod-nvidia-open-dkms")]))
    return packages


def beside_the_driver():
    toolkit, cudnn = "12.4.1-1", "9.10.2.21-1"
    return [
        Package("cuda", toolkit, ["cuda-12-4 >= 12.4.1"]),
        Package("cuda-12-4", toolkit, ["cuda-runtime-12-4 >= 12.4.1", "cuda-toolkit-12-4 >= 12.4.1"]),
        Package("cuda-runtime-12-4", toolkit, ["cuda-drivers >= 550.54.15", "libcublas-12-4"]),
        Package("cuda-toolkit-12-4", toolkit, ["cuda-nvcc-12-4", "libcublas-12-4"]),
        Package("cuda-nvcc-12-4", toolkit, ["gcc"], files=nvcc("12.4")),
        Package("libcublas-12-4", toolkit),
        Package("libcudnn9-cuda-12", cudnn),
        Package("libcudnn9-headers-cuda-12", cudnn),
        Package("libcudnn9-devel-cuda-12", cudnn, ["libcudnn9-cuda-12", "libcudnn9-headers-cuda-12"]),
        Package("nvlsm", "2025.06.5-1", ["libibumad"]),
        Package("libnvidia-container1", "1.17.8-1"),
        Package("nvidia-container-toolkit", "1.17.8-1", ["libnvidia-container1"]),
    ]


def subpackage(package):
    epoch, _, rest = package.version.rpartition(":")
    version, release = rest.split("-")
    lines = [f"%package -n {package.name}", "Summary: stub", "AutoReqProv: no"]
    lines += [f"Version: {version}", f"Release: {release}"]
    if epoch:
        lines.append(f"Epoch: {epoch}")
    for tag, relations in (
        ("Requires", package.needs),
        ("Provides", package.provides),
        ("Conflicts", package.conflicts),
    ):
        lines += [f"{tag}: {relation}" for relation in relations]
    lines += [f"%description -n {package.name}", f"%files -n {package.name}", *package.files]
    for section, script in (("posttrans", package.after_install), ("preun", package.before_removal)):
        if script:
            lines += [f"%{section} -n {package.name}", script]
    return "\n".join(lines)


def build(folder, packages):
    """Add packages to a folder. One spec file makes many, but only one of each name."""
    batches, seen = defaultdict(list), defaultdict(int)
    for package in packages:
        batches[seen[package.name]].append(package)
        seen[package.name] += 1
    folder.mkdir(parents=True, exist_ok=True)
    before = set(folder.glob("*.rpm"))
    for batch in batches.values():
        with tempfile.TemporaryDirectory() as work:
            files = Path(work, "files")
            files.mkdir()
            for package in batch:
                package.write_files(files)
            head = "Name: stubs\nVersion: 1\nRelease: 1\nSummary: stubs\nLicense: MIT\n%description"
            install = f"%install\ncp -a {files}/. %{{buildroot}}"
            Path(work, "spec").write_text("\n".join([head, install, *map(subpackage, batch), ""]))
            macros = {
                "_topdir": work,
                "_rpmdir": folder,
                "_build_name_fmt": "%%{NAME}-%%{VERSION}-%%{RELEASE}.%%{ARCH}.rpm",
                "_build_id_links": "none",
                "__os_install_post": "%{nil}",
            }
            call("rpmbuild", "-bb", *(f"--define={name} {value}" for name, value in macros.items()), f"{work}/spec")
    new = set(folder.glob("*.rpm")) - before
    call("rpmsign", "--define=_gpg_name stubs", "--define=__gpg /usr/bin/gpg", "--addsign", *new)
    call("createrepo_c", folder)


def stream(name, versions, is_open):
    other = ("cuda-drivers", "kmod-nvidia-latest-dkms") if is_open else ("nvidia-open", "kmod-nvidia-open-dkms")
    artifacts = [
        f"{package.name}-{package.version if ':' in package.version else f'0:{package.version}'}.x86_64"
        for version in versions
        for package in driver(version, 9)
        if package.name not in other
    ]
    return f"""---
document: modulemd
version: 2
data:
  name: nvidia-driver
  stream: {name}
  version: {len(artifacts)}
  context: stubs
  arch: x86_64
  summary: stub
  description: stub
  license: {{module: [MIT]}}
  artifacts: {{rpms: {artifacts}}}
...
"""


def write_streams(folder, versions):
    documents = [stream("latest-dkms", versions, False), stream("open-dkms", versions, True)]
    for branch in sorted(set(map(branch_of, versions))):
        own = [version for version in versions if branch_of(version) == branch]
        documents += [stream(f"{branch}-dkms", own, False), stream(f"{branch}-open", own, True)]
    documents.append(
        "---\ndocument: modulemd-defaults\nversion: 1\ndata: {module: nvidia-driver, stream: open-dkms}\n...\n"
    )
    (folder / "modules.yaml").write_text("".join(documents))


def publish(address):
    make_key()
    build(SITE / "vault", kernel(RETIRED_KERNEL))
    for el in (9, 10):
        build(SITE / f"rocky/{el}", base_system(el, address))
        build(SITE / f"epel/{el}", epel(el))
        folder = nvidia_folder(f"rhel{el}", KEY_FILES[el])
        if el == 9:
            write_streams(folder, DRIVERS[el])
        drivers = [package for version in DRIVERS[el] for package in driver(version, el)]
        build(folder, drivers + beside_the_driver())


def publish_patch_release():
    for el in (9, 10):
        folder = nvidia_folder(f"rhel{el}", KEY_FILES[el])
        if el == 9:
            write_streams(folder, [*DRIVERS[el], PATCH_RELEASE])
        build(folder, driver(PATCH_RELEASE, el))


if __name__ == "__main__":
    if sys.argv[1] == "later":
        publish_patch_release()
    else:
        publish(sys.argv[1])
