"""A long list, a part at a time."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

_T = TypeVar("_T")


@dataclass(frozen=True)
class Part(Generic[_T]):
    """Part `number` of `last`, counted from 1, of a list of `total` things."""

    items: Sequence[_T]
    number: int
    last: int
    total: int


def part_of(items: Sequence[_T], number: int, size: int = 50) -> Part[_T]:
    """A part that is not there, say after its last item was closed, gives the nearest one."""
    last = max(1, -(-len(items) // size))
    number = min(max(number, 1), last)
    return Part(items[(number - 1) * size : number * size], number, last, len(items))
