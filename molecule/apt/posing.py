"""Shell scripts that make a Debian container pose as another system."""

from lab import SHARED
from package_rig import address

SUITES = {"ubuntu24.04": "noble", "ubuntu26.04": "resolute", "debian12": "bookworm"}


def commands(system):
    """Define the commands of a host's `history`. add_nvidia does what NVIDIA's installation guide says."""
    keyring = f"{address()}/compute/cuda/repos/{system.replace('.', '')}/x86_64/cuda-keyring_1.1-1_amd64.deb"
    return f"""
install() {{
    apt-get install --yes --no-install-recommends "$@"
}}
add_nvidia() {{
    /usr/lib/apt/apt-helper download-file {keyring} /tmp/keyring.deb
    dpkg --install /tmp/keyring.deb
    apt-get update
}}
"""


def become(system, metapackage, up_to_date):
    """Give the host the system's name, its sources as its installer writes them, and a kernel."""
    suite, name = SUITES[system], system.rstrip("0123456789.")
    components = "main restricted multiverse" if name == "ubuntu" else "main"
    key = "/usr/share/keyrings/stubs.asc"
    script = f"""
rm /etc/os-release /etc/apt/sources.list
printf '%s\\n' ID={name} 'VERSION_ID="{system.removeprefix(name)}"' VERSION_CODENAME={suite} >/etc/os-release
cp {SHARED}/key.pub {key}
printf '%s\\n' 'Types: deb' 'URIs: {address()}/{name}/' 'Suites: {suite}' 'Components: {components}' \\
    'Signed-By: {key}' >/etc/apt/sources.list.d/{name}.sources
"""
    if system == "ubuntu26.04":  # it has apt's new solver on, which Debian 13 only offers
        script += """echo 'APT::Solver "3.0";' >/etc/apt/apt.conf.d/solver\n"""
    if up_to_date:
        return f"{script}apt-get update; install {metapackage}\n"
    return f"""{script}
echo 'deb [signed-by={key}] {address()}/{name}/ {suite}-past main' >/etc/apt/sources.list
apt-get update; install --target-release {suite}-past {metapackage}
rm /etc/apt/sources.list; apt-get update
"""
