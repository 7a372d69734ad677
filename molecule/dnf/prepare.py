"""Turn the hosts into Rocky Linux, each with its own past."""

from lab import SHARED, as_root, run
from package_rig import address, hosts, note_beginning, on_each, open_archive, plug_in


def become_rocky(release, more):
    """Return a script that poses as Rocky Linux, with `more` packages, and defines the commands of a `history`."""
    major = release.split(".")[0]
    return f"""
add_repository() {{
    printf '%s\\n' "[$1]" "name=$1" "baseurl={address()}/$2" gpgcheck=1 gpgkey=file:///etc/pki/rpm-gpg/stubs $3 \\
        >/etc/yum.repos.d/$1.repo
}}
add_nvidia() {{
    add_repository cuda-rhel{major}-x86_64 compute/cuda/repos/rhel{major}/x86_64 "$@"
}}
rm /etc/os-release
printf '%s\\n' 'ID="rocky"' 'ID_LIKE="rhel centos fedora"' 'VERSION_ID="{release}"' \\
    'PLATFORM_ID="platform:el{major}"' 'PRETTY_NAME="Rocky Linux {release}"' >/etc/os-release
echo '{(SHARED / "key.pub").read_text()}' >/etc/pki/rpm-gpg/stubs
add_repository rocky rocky/{major}
add_repository vault vault
dnf -y --releasever={major} install rocky-release {" ".join(more)}
rm /etc/yum.repos.d/vault.repo
"""


def prepare(name):
    host = hosts()[name]
    plug_in(name, host["cards"])
    more = ["dnf-plugins-core", *(f"kernel-{version}" for version in host["kernels"])]
    as_root(name, become_rocky(host["release"], more) + host.get("history", ""))
    note_beginning(name)


def make_stock_image():
    """Make the image in which the controller downloads packages. Like Rocky's own, it has no kernel."""
    (SHARED / "image").mkdir(exist_ok=True)
    (SHARED / "image/script").write_text(become_rocky("9.7", []))
    (SHARED / "image/Dockerfile").write_text("FROM gpufleet-test-host:dnf\nCOPY script /\nRUN sh -e /script\n")
    run("docker", "build", "--network=host", "--tag=gpufleet-test-rocky9", SHARED / "image")


if __name__ == "__main__":
    open_archive()
    make_stock_image()
    on_each(prepare, hosts())
