"""Activation for fish and for csh or tcsh, laid out as for sh: a script that runs the hooks that conda would run."""

from __future__ import annotations

import re
from dataclasses import dataclass
from pathlib import Path
from typing import Callable, Iterable, Mapping, Sequence

HEADER = "# Written by gpufleet.\n"
_ACTIVATE_FISH = """{header}# Source this file from fish. `deactivate` undoes it.
if set -q _GPUFLEET_ACTIVE; deactivate; end
set -g _GPUFLEET_ACTIVE 1
{save}set -gx CONDA_PREFIX {root}
set -gx PATH (string split : -- {path}) $PATH
for _gpufleet_hook in {root}/etc/conda/activate.d/*.fish; source $_gpufleet_hook; end
set -e _gpufleet_hook

function deactivate
for hook in {root}/etc/conda/deactivate.d/*.fish; source $hook; end
{restore}set -eg _GPUFLEET_ACTIVE
functions -e deactivate
end
"""
_ACTIVATE_CSH = """{header}# Source this file from csh or tcsh. `deactivate` undoes it.
if ($?_GPUFLEET_ACTIVE) then
source $_GPUFLEET_ACTIVE:q
endif
set _GPUFLEET_ACTIVE = {root}/etc/gpufleet/deactivate.csh
{save}setenv CONDA_PREFIX {root}
setenv PATH {path}:$PATH:q
foreach _gpufleet_hook ({root}/etc/conda/activate.d/*.csh)
source $_gpufleet_hook:q
end
alias deactivate 'source $_GPUFLEET_ACTIVE:q'
rehash
"""
_DEACTIVATE_CSH = """{header}foreach _gpufleet_hook ({root}/etc/conda/deactivate.d/*.csh)
source $_gpufleet_hook:q
end
{restore}unset _GPUFLEET_ACTIVE _gpufleet_hook
unalias deactivate
rehash
"""


@dataclass(frozen=True)
class Shell:
    """How a shell quotes, sets, saves and restores a variable, and sources a file if the user may read it."""

    suffix: str
    quote: Callable[[str], str]
    export: str
    save: str
    restore: str
    source_if_readable: str

    def exports(self, variables: Mapping[str, str]) -> str:
        return "".join(self.export.format(name=name, value=self.quote(value)) for name, value in variables.items())

    def saves(self, names: Iterable[str], slot: str = "OLD") -> str:
        return "".join(self.save.format(name=name, kept=f"_GPUFLEET_{slot}_{name}") for name in names)

    def restores(self, names: Iterable[str], slot: str = "OLD") -> str:
        return "".join(self.restore.format(name=name, kept=f"_GPUFLEET_{slot}_{name}") for name in names)


def _quote_fish(text: str) -> str:
    return "'" + re.sub(r"[\\']", r"\\\g<0>", text) + "'"


def _quote_csh(text: str) -> str:
    """Quote text for csh, which expands ! even between single quotes, and ends them at a bare newline."""
    return "'" + re.sub(r"[\\'!]", r"'\\\g<0>'", text).replace("\n", "\\\n") + "'"


FISH = Shell(
    "fish",
    _quote_fish,
    export="set -gx {name} {value}\n",
    save="if set -q {name}; set -g {kept} ${name}; end\n",
    restore="if set -q {kept}; set -gx {name} ${kept}; set -eg {kept}; else; set -eg {name}; end\n",
    source_if_readable="if test -r {file}; source {file}; end\n",
)
CSH = Shell(
    "csh",
    _quote_csh,
    export="setenv {name} {value}\n",
    save='if ($?{name}) then\nset {kept} = ""${name}:q\nendif\n',
    restore='if ($?{kept}) then\nsetenv {name} ""${kept}:q\nunset {kept}\nelse\nunsetenv {name}\nendif\n',
    source_if_readable="if (-r {file}) source {file}\n",
)


def files(generation: Path, variables: Mapping[str, str], paths: Sequence[str]) -> dict[Path, str]:
    """Return the text of each file, by its path below the generation."""
    found = {}
    for shell in (FISH, CSH):
        found[Path(f"etc/conda/activate.d/gpufleet.{shell.suffix}")] = (
            HEADER + shell.saves(variables) + shell.exports(variables)
        )
        found[Path(f"etc/conda/deactivate.d/gpufleet.{shell.suffix}")] = HEADER + shell.restores(variables)
    for name, shell, template in (
        ("bin/activate.fish", FISH, _ACTIVATE_FISH),
        ("bin/activate.csh", CSH, _ACTIVATE_CSH),
        ("etc/gpufleet/deactivate.csh", CSH, _DEACTIVATE_CSH),
    ):
        found[Path(name)] = template.format(
            header=HEADER,
            root=shell.quote(str(generation)),
            path=shell.quote(":".join([f"{generation}/bin", *paths])),
            save=shell.saves(("PATH", "CONDA_PREFIX"), "OUTER"),
            restore=shell.restores(("PATH", "CONDA_PREFIX"), "OUTER"),
        )
    return found
