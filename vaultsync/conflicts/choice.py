"""One conflict in a file's text, and how it can end."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

Kind = Literal["entry", "fact", "privacy", "frontmatter", "task", "setting"]


@dataclass(frozen=True)
class Choice:
    """It takes up `lines[start:end]`. `settled` gives the file's lines with one of the
    `alternatives` kept, counted from 0, or with None all of them."""

    kind: Kind
    start: int
    end: int
    alternatives: list[str]
    settled: Callable[[int | None], list[str]]
    can_keep_both: bool = True
