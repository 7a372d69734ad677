"""Write each role's README, and the table of all variables, from the roles' argument specs."""

from __future__ import annotations

import json
import re
from pathlib import Path
from typing import TypedDict

import yaml

ROOT = Path(__file__).resolve().parents[1]
_NOTE = "<!-- `make docs` writes this from the argument specs. -->"
_HEAD = "| variable | type | default | meaning |"


class Option(TypedDict, total=False):
    description: str | list[str]
    type: str
    elements: str
    default: object
    choices: list[str]
    required: bool


class Spec(TypedDict):
    short_description: str
    description: str | list[str]
    options: dict[str, Option]


def pages() -> dict[Path, str]:
    """Return the text of each generated file."""
    specs: dict[str, Spec] = {}
    for path in sorted(ROOT.glob("roles/*/meta/argument_specs.yml")):
        specs[path.parents[1].name] = yaml.safe_load(path.read_text(encoding="utf-8"))["argument_specs"]["main"]
    found = {ROOT / "roles" / role / "README.md": _readme(role, spec) for role, spec in specs.items()}
    return {**found, ROOT / "docs/reference/variables.md": _all_variables(specs)}


def _readme(role: str, spec: Spec) -> str:
    rows = [_row(name, option) for name, option in spec["options"].items()]
    parts = [_NOTE, f"# gpufleet.stack.{role}", f"{spec['short_description']}.", *_paragraphs(spec["description"])]
    return "\n\n".join([*parts, "\n".join([_HEAD, "| --- " * 4 + "|", *rows])]) + "\n"


def _all_variables(specs: dict[str, Spec]) -> str:
    """List each variable once. Of the roles that share one, gpu_plan describes it best, and then conda_env."""
    options: dict[str, Option] = {}
    for role in (*specs, "conda_env", "gpu_plan"):
        options.update(specs[role]["options"])
    names = sorted(options, key=lambda name: (not name.startswith("gpufleet_"), name))
    rows = [_row(name, options[name]) for name in names]
    lead = "Set these in the inventory or with `-e`. Those that start with a role's name belong to that role."
    return "\n\n".join([_NOTE, "# Variables", lead, "\n".join([_HEAD, "| --- " * 4 + "|", *rows])]) + "\n"


def _row(name: str, option: Option) -> str:
    kind = option.get("type", "str")
    if "elements" in option:
        kind += f" of {option['elements']}"
    default = "required" if option.get("required") else ""
    if "default" in option:
        default = f"`{json.dumps(option['default'])}`"
    meaning = " ".join(_paragraphs(option["description"]))
    if "choices" in option:
        meaning += f" One of {', '.join(f'`{choice}`' for choice in option['choices'])}."
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in (f"`{name}`", kind, default, meaning)) + " |"


def _paragraphs(description: str | list[str]) -> list[str]:
    """Turn Ansible's markup, such as C(code), into Markdown."""
    texts = [description] if isinstance(description, str) else description
    return [re.sub(r"\b[CEMOV]\(([^)]*)\)", r"`\1`", text) for text in texts]


if __name__ == "__main__":
    for file, text in pages().items():
        file.write_text(text, encoding="utf-8")
