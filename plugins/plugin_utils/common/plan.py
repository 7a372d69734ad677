"""The parts of a plan that the solver and the vendors share."""

from dataclasses import asdict, dataclass, field
from typing import cast

from ...module_utils.common.schema import Change, ConflictRow

Decision = tuple[str, str, str]  # a name, its value and the reason


@dataclass(frozen=True)
class Conflict:
    """Why a request is refused. `change` is the way out as data."""

    kind: str
    message: str
    way_out: str
    stack: str | None = None
    change: Change = field(default_factory=Change)

    def as_row(self) -> ConflictRow:
        return cast(ConflictRow, asdict(self))


@dataclass(frozen=True)
class Violation:
    """A broken rule, and the change to the request or host that mends it. No change does, if `fix` is empty.

    The kind is `pin` when the candidate is merely not what the user asked for.
    """

    kind: str
    message: str
    fix: Change = field(default_factory=Change)
