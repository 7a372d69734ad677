"""Find out how a value was typed, before YAML made 9.1 of 9.10, 8 of 010 and False of off. Not a plugin.

Ansible notes on each number and key where it read it. That note is private to Ansible and may be missing, so a
spelling counts only if it reads as the very same value, and callers must cope without one.
"""

import re
from collections.abc import Callable, Mapping
from datetime import date
from typing import Any

import yaml
from ansible import context
from ansible.errors import AnsibleError
from ansible.parsing.dataloader import DataLoader

try:
    from ansible._internal._datatag._tags import Origin
except ImportError:
    Origin = None

_NUMBER = re.compile(r"(?<![\w.+\"'-])[-+]?\.?\d(?:[\w.:+-]*[\w.])?")
_FLAG_AFTER_KEY = re.compile(r"[\"']?[\w.-]+[\"']?\s*:\s+(?:&\S+\s+)?(yes|no|on|off|true|false)\b", re.IGNORECASE)


class Spelling:
    def __init__(self, loader: DataLoader, warn: Callable[[str], None]) -> None:
        self._loader, self._warn = loader, warn

    def of_number(self, value: float | date) -> str | None:
        """Return the text that a number or date was read from, if that can be told."""
        found = set()
        for text in self._sources(value):
            words = _NUMBER.findall(text)
            if _origin(value).col_num:
                words = words[:1]
            found |= {word for word in words if _reads_as(word, value)}
        return found.pop() if len(found) == 1 else None

    def of_flag(self, key: object) -> str | None:
        """Return the word that stands after a key. Booleans carry no note of their own."""
        for text in self._sources(key):
            if text.lstrip("\"'").startswith(str(key)) and (found := _FLAG_AFTER_KEY.match(text)):
                return found[1]
        return None

    def has_ini_comment(self, value: str) -> bool:
        """Tell whether the end of a value was meant as a comment, which Ansible keeps under `[group:vars]`."""
        origin = _origin(value)
        if not (origin and origin.line_num and re.search(r"\s[#;]", value)) or origin.col_num:
            return False
        return any(line.partition("=")[2].strip() == value for line in self._sources(value))

    def restored(self, value: Any) -> Any:
        """Return the value with each number in it as the text that was typed, where that can be told."""
        if isinstance(value, Mapping):
            return {key: self._item(key, item) for key, item in value.items()}
        if isinstance(value, list):
            return [self.restored(item) for item in value]
        if isinstance(value, int | float | date) and not isinstance(value, bool):
            return self.of_number(value) or value
        return value

    def _item(self, key: object, value: object) -> object:
        if key == "environment" and isinstance(value, Mapping):
            return {name: self._variable(name, item) for name, item in value.items()}
        if key == "job":  # its values are numbers
            return value
        return self.restored(value)

    def _variable(self, name: object, value: object) -> object:
        """Return an environment variable's value as text. A number that a template computed has no other spelling."""
        if isinstance(value, bool):
            word = self.of_flag(name) or str(value)
            if word.lower() not in ("true", "false"):
                return word
            if word != str(value):  # installed environments have True and False, and must not change
                self._warn(f'{name}: {word} in `environment` is set as {value}; write "{word}" or "{value}" in quotes')
            return str(value)
        if isinstance(value, int | float | date):
            return self.of_number(value) or str(value)
        return value

    def _sources(self, value: object) -> list[str]:
        """Return the text that the value starts, or else its line or file. Each -e of a run may be the source."""
        origin = _origin(value)
        if origin is None:
            return []
        texts = []
        if origin.path:
            try:
                texts = [self._loader.get_text_file_contents(origin.path)]
            except AnsibleError:
                return []
        elif "'-e'" in origin.description:
            texts = list(context.CLIARGS.get("extra_vars", ()))
        if not origin.line_num:
            return texts
        lines = [line for text in texts for line in text.splitlines()[origin.line_num - 1 : origin.line_num]]
        return [line.removeprefix("\ufeff")[(origin.col_num or 1) - 1 :] for line in lines]


def is_role_default(value: object) -> bool:
    """Tell whether some role's `defaults` gave the value."""
    origin = _origin(value)
    return bool(origin and origin.path and re.search(r"/defaults/main(\.ya?ml$|/)", origin.path))


def _origin(value: object) -> Any:
    return Origin.get_tag(value) if Origin else None


def _reads_as(word: str, value: object) -> bool:
    try:
        read = yaml.safe_load(word)
    except (yaml.YAMLError, ValueError):
        return False
    return bool(read == value) and isinstance(value, type(read))
