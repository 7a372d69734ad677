"""The facts in data/, as typed records."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

import yaml

from .stacks import MACHINES as MACHINES
from .stacks import Stack, from_document
from .versions import number, within

COLLECTION = Path(__file__).parents[2]
DATA = Path(__file__).parent / "data"
SOURCES = {"pypi": "PyPI", "pytorch": "PyTorch's index"}


@dataclass(frozen=True)
class Toolkit:
    version: str
    branch: int
    floor: str
    gcc: int
    source: str


@dataclass(frozen=True)
class Build:
    """One torch release for one CUDA version and processor."""

    version: str
    variant: str
    machine: str
    toolkit: Toolkit | None
    architectures: Sequence[int]
    cudnn: str | None
    glibc: str
    cxx11_abi: bool
    gcc: int
    pythons: Sequence[str]
    sources: Sequence[str]
    requirements: Sequence[str]
    tools: Mapping[str, str]
    companions: Mapping[str, str]
    from_index: Sequence[str]
    from_pypi: Mapping[str, str]
    unconfirmed: bool

    def __str__(self) -> str:
        return f"torch {self.version}+{self.variant}"


@dataclass(frozen=True)
class Generation:
    capability: str
    name: str
    first: int
    cuda: str
    modules: Sequence[str]
    source: str
    last: int | None = None


@dataclass(frozen=True)
class Driver:
    version: str
    modules: Sequence[str]
    why: str
    source: str


@dataclass(frozen=True)
class Feature:
    name: str
    source: str
    floor: str | None = None
    pays: str | None = None
    why: str = ""


@dataclass(frozen=True)
class System:
    ids: Sequence[str]
    version: str
    glibc: str
    source: str
    last_driver: int | None = None


@dataclass(frozen=True)
class Catalogue:
    builds: Sequence[Build]  # newest first
    toolkits: Mapping[str, Toolkit]
    cudnn_floors: Sequence[Mapping[str, str]]
    preferred_variants: Sequence[Mapping[str, str]]
    generations: Sequence[Generation]
    drivers: Sequence[Driver]
    features: Mapping[str, Feature]
    systems: Mapping[str, System]
    stacks: Mapping[str, Stack]
    pytorch_index: str
    own: Mapping[str, str] = field(default_factory=dict)  # a digest of each of the user's stack files

    def generation(self, capability: str) -> Generation:
        older = [row for row in self.generations if number(row.capability) <= number(capability)]
        return older[-1] if older else self.generations[0]

    def cudnn_floor(self, cudnn: str) -> str:
        return next(row["capability"] for row in self.cudnn_floors if number(cudnn) >= number(row["since"]))


@cache
def load() -> Catalogue:
    torch, cuda, gpus, systems = (_read(DATA / f"{name}.yml") for name in ("torch", "cuda", "gpus", "systems"))
    toolkits = {row["version"]: Toolkit(**row) for row in cuda["toolkits"]}
    stacks = (from_document(_read(path)) for path in sorted(DATA.glob("stacks/*.yml")))
    return Catalogue(
        builds=sorted(_builds(torch, toolkits), key=lambda build: number(build.version), reverse=True),
        toolkits=toolkits,
        cudnn_floors=cuda["cudnn"],
        preferred_variants=cuda["preferred"],
        generations=[Generation(**row) for row in gpus["generations"]],
        drivers=[Driver(**row) for row in gpus["drivers"]],
        features={row["name"]: Feature(**row) for row in gpus["features"]},
        systems={name + row["version"]: System(**row) for row in systems["systems"] for name in row["ids"]},
        stacks={stack.name: stack for stack in stacks},
        pytorch_index=cuda["pytorch_index"],
    )


@cache
def table(name: str) -> dict[str, Any]:
    """A data file that only some roles need, as it is written."""
    return _read(DATA / f"{name}.yml")


def cuda_of(variant: str) -> str:
    """11.8 for cu118."""
    return f"{variant[2:-1]}.{variant[-1]}"


def _read(path: Path) -> dict[str, Any]:
    loader = yaml.CSafeLoader if yaml.__with_libyaml__ else yaml.SafeLoader
    document: dict[str, Any] = yaml.load(path.read_text(encoding="utf-8"), loader)
    return document


def _builds(torch: dict[str, Any], toolkits: Mapping[str, Toolkit]) -> Iterator[Build]:
    for release in torch["releases"]:
        for version, machine in ((v, m) for v in release["versions"] for m in MACHINES if m in release):
            first, last = (number(python)[1] for python in release[machine].get("python", release["python"]))
            for variant in (*release[machine]["variants"], "cpu"):
                key = (version, variant, machine)
                yield Build(
                    *key,
                    toolkit=None if variant == "cpu" else toolkits[cuda_of(variant)],
                    architectures=() if variant == "cpu" else _value(torch["architectures"], *key),
                    cudnn=_value(torch["cudnn"], *key),
                    glibc=_value(torch["glibc"], *key),
                    cxx11_abi=_value(torch["cxx11_abi"], *key),
                    gcc=_value(torch["gcc"], *key),
                    pythons=[f"3.{minor}" for minor in range(first, last + 1)],
                    sources=("pypi", "pytorch") if variant == release[machine]["pypi"] else ("pytorch",),
                    requirements=_value(torch["requirements"], *key),
                    tools=_value(torch["tools"], *key),
                    companions=release["companions"],
                    from_index=_value(torch["from_index"], *key) or (),
                    from_pypi=_value(torch["from_pypi"], *key) or {},
                    unconfirmed=bool(_value(torch["unconfirmed"], *key)),
                )


def _value(rules: list[dict[str, Any]], version: str, variant: str, machine: str) -> Any:
    for rule in rules:
        if (
            variant in rule.get("variants", [variant])
            and rule.get("machine", machine) == machine
            and within(version, rule.get("torch", ""))
        ):
            return rule["value"]
    return None
