"""Write shell commands as steps of a Dockerfile."""

from pathlib import Path
from shlex import quote

PREFIX = Path("/opt/gpufleet")
OF_A_FILE = " " * 8  # how each line of a written file starts
PATCH = "patch -p1 --forward --fuzz=0 --no-backup-if-mismatch -i"


def write(path: Path, text: str) -> str:
    """Return one quoted word for each line, which keeps the text from Docker's parser and from the shell."""
    lines = "".join(f" \\\n{OF_A_FILE}{quote(line)}" for line in text.removesuffix("\n").split("\n"))
    return f"mkdir -p {quote(str(path.parent))}; printf '%s\\n' >{quote(str(path))}{lines}"


def run(*commands: str) -> str:
    return "RUN set -e; \\\n    " + "; \\\n    ".join(commands)


def inside(root: Path, command: str) -> str:
    return f"(. {root}/bin/activate && {command})"
