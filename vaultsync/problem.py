"""Something that is wrong, as `status` lists it. `errors` hands it out."""

from dataclasses import dataclass
from typing import Literal


@dataclass(frozen=True)
class Problem:
    """One line of `status`. An error means that something is being left out or left undone."""

    kind: str
    message: str
    remedy: str
    path: str | None = None
    line: int | None = None
    level: Literal["error", "warning"] = "error"

    def __str__(self) -> str:
        place = f"{self.path}:{self.line}" if self.line else self.path
        return f"{place + ': ' if place else ''}{self.message} {self.remedy}"
