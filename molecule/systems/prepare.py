"""Publish a stand-in torch, and give each account its quirk."""

import sys

from lab import ROOT, SHARED, as_root

NO_PYTHON = "rm /usr/bin/python3*"
QUIRKS = {
    "tcsh": f"usermod --shell /usr/bin/tcsh lab; {NO_PYTHON}; echo 'lab ALL=NOPASSWD: ALL' >>/etc/sudoers",
    "fish": "usermod --shell /usr/bin/fish lab",
    "chatty": f"""sed -i '1i printf "Welcome to the cluster"' /home/lab/.bashrc; {NO_PYTHON}""",
    "cramped": "install -d -o lab /home/scratch",
}


def main():
    sys.path.insert(0, str(ROOT / "tests"))
    from stand_ins import web

    web(SHARED)
    for host, script in QUIRKS.items():
        as_root(host, script)


if __name__ == "__main__":
    main()
