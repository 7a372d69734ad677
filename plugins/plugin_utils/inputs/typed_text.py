"""Take a value of the user's as text, unless YAML has changed it on the way."""

from collections.abc import Mapping

from ..common.errors import InputError


def as_text(what: str, value: object) -> str:
    """Return text, a whole number or a date as text. No message shows the value, which may be a secret."""
    if value is None:
        raise InputError(f'{what} is empty; give it a value or remove it. Empty text is written ""')
    if isinstance(value, bool):
        raise InputError(f"{what} is a boolean in YAML, as are yes, no, on and off; put it in quotes")
    if isinstance(value, float):
        raise InputError(f"{what} is a number in YAML, which cannot tell 2.1 from 2.10; put it in quotes")
    if isinstance(value, list | tuple | Mapping):
        raise InputError(f'{what} is a list or mapping, where one value belongs; write it as text, such as "0,1"')
    return str(value)
