"""How a note names the nodes above it, and where such links run in a circle."""

from collections.abc import Callable, Iterable, Iterator

from vaultsync.notes.frontmatter import as_list
from vaultsync.notes.inline import read_inline
from vaultsync.notes.links import Link

PARENT_KEYS = ("areas", "area")


def links_in(value: str) -> list[Link]:
    """Links in any form, or else plain names with commas between them."""
    links = read_inline(value).links or [Link(name.lstrip("#")) for name in as_list(value)]
    return [link for link in links if link.target]


def breadth_first(
    starts: Iterable[str], step: Callable[[str], Iterable[str]]
) -> Iterator[tuple[str, str]]:
    """Each place that is one step or more away, once and nearest first, with the one before it."""
    queue, seen = list(starts), set()
    for place in queue:
        for found in step(place):
            if found not in seen:
                seen.add(found)
                queue.append(found)
                yield found, place


def shortest_path(start: str, end: str, step: Callable[[str], Iterable[str]]) -> list[str]:
    """The shortest way, with both ends. Empty if there is none."""
    came_from: dict[str, str] = {}
    for place, before in breadth_first([start], step):
        came_from[place] = before
        if place == end:
            way = [end, before]
            while way[-1] != start:
                way.append(came_from[way[-1]])
            return way[::-1]
    return []
