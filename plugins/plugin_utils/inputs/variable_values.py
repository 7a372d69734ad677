"""Refuse a role's variable whose value would reach a task with another meaning than was typed.

Ansible's own check of role arguments turns anything into text, so `gpufleet_modulefiles: yes` would name a folder True.
No message shows text that the user gave, since it may hold a login.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Protocol

from ..common.errors import InputError
from .typed_text import as_text
from .variable_names import Option

# With these, `false` means the same as leaving the variable out.
_CAN_BE_OFF = (
    "cuda_toolkit_link",
    "gpu_verify_python",
    "gpufleet_bundle",
    "gpufleet_bundle_sha256",
    "gpufleet_ca_file",
    "gpufleet_cache_dir",
    "gpufleet_delivery",
    "gpufleet_hf_endpoint",
    "gpufleet_mirrors",
    "gpufleet_package_image",
    "gpufleet_proxy",
)


class Source(Protocol):
    """What is known of the text that values were read from."""

    def of_number(self, value: float) -> str | None: ...
    def of_flag(self, key: object) -> str | None: ...
    def has_ini_comment(self, value: str) -> bool: ...


def check(name: str, value: object, option: Option, source: Source) -> None:
    """Raise InputError for a value that would be misread. The value is as it was read: templates are not filled in."""
    if isinstance(value, str):
        # A shell understands the comment, and the name of a GPU is read without it.
        if source.has_ini_comment(value) and not name.endswith("_command") and name != "gpufleet_gpus":
            raise InputError(
                f"{name} ends in a comment, which an INI inventory takes as part of the value; "
                "move the comment to a line of its own, or put the value in quotes"
            )
        if "{{" in value or "{%" in value:
            return
    _check_particular(name, value)
    if value is None or (value is False and name in _CAN_BE_OFF):
        return
    if option.type == "str":
        _check_text(name, value, source)
    elif option.elements == "str" or (option.type == "raw" and name != "gpufleet_stacks" and value is not False):
        for item in value if isinstance(value, list) else [value]:
            if item is None:
                raise InputError(f"{name} has an empty item; fill it in, or remove its `-`")
            _check_text(name, item, source)
    elif option.type in ("int", "float"):
        _check_number(name, value, source)


def warnings(name: str, value: object, source: Source) -> Iterator[str]:
    """Yield what may be meant otherwise, and often does no harm."""
    if name == "gpufleet_gpus" and value is None:
        yield f"{name} is empty, so the probe decides; write [] for a host with no GPU"
    if name == "cuda_toolkit_link" and re.fullmatch(r"[0-9]+(\.[0-9]+\.[0-9]+)?", str(value)):
        yield f'{name} is no toolkit\'s name, so the link stays as it is; write two numbers, such as "12.4"'
    if name != "gpufleet_install_environment" or not isinstance(value, Mapping):
        return
    for key, item in value.items():
        typed = None
        if isinstance(item, bool):
            typed = source.of_flag(key)
        elif isinstance(item, int | float):
            typed = source.of_number(item)
        if item is None or isinstance(item, list | Mapping) or (typed and typed.lower() != str(item).lower()):
            yield f"{key} in {name} is not text in YAML, and is not passed on as it was typed; put it in quotes"


def _check_particular(name: str, value: object) -> None:
    if name == "cuda_toolkit_versions" and not isinstance(value, list):
        raise InputError(f'{name} must be a list, such as ["12.4"] or []; with -e, give it as JSON')
    if name == "gpufleet_prefix" and value in (None, ""):
        raise InputError(f"{name} is empty; name a folder, or remove the line")
    if name == "gpufleet_gpus" and value == "":
        raise InputError(f"{name} is empty; write [] for a host with no GPU, or remove it so that the probe decides")
    if name == "nvidia_driver_branch" and value and not re.fullmatch(r"[0-9]+(\.0+)?", str(value).strip()):
        raise InputError(f"{name} must be a branch such as 535, whose newest release is installed")
    settings = value if isinstance(value, Mapping) else {}
    for key, setting in settings.items():
        if name == "nccl_tuning_settings" and isinstance(setting, list | Mapping):
            raise InputError(f'{key} in {name} takes one value; write a list as text, such as "eth0,eth1"')
        if name == "gpufleet_git_mirrors":
            as_text(f"a mirror in {name}", setting)


def _check_text(name: str, value: object, source: Source) -> None:
    if isinstance(value, bool):
        raise InputError(
            f"{name} takes text, and YAML reads yes, no, on, off, true and false as booleans; "
            "put the word in quotes, or remove the line"
        )
    if isinstance(value, list | Mapping):
        raise InputError(f"{name} takes text, not a list or mapping; give one value, in quotes if it holds `: `")
    if isinstance(value, int | float) and (typed := source.of_number(value)) and typed != str(value):
        raise InputError(f'{name}: {value} is a number in YAML, and you typed {typed}; put it in quotes: "{typed}"')


def _check_number(name: str, value: object, source: Source) -> None:
    if value is True:
        raise InputError(f"{name} takes a number, not yes or true")
    if isinstance(value, int) and (typed := source.of_number(value)) and typed.isdigit() and int(typed) != value:
        raise InputError(f"{name}: YAML reads {typed} as the octal number {value}; remove the leading zero")
