"""Reads the links from a node to the areas above it, and searches the graph that they form."""

from collections.abc import Callable, Iterable, Iterator

from vaultsync.notes.frontmatter import as_list
from vaultsync.notes.inline import read_inline
from vaultsync.notes.links import Link

PARENT_KEYS = ("areas", "area")


def links_in(value: str) -> list[Link]:
    """The links in a frontmatter value, or else its plain names with commas between them."""
    links = read_inline(value).links or [Link(name.lstrip("#")) for name in as_list(value)]
    return [link for link in links if link.target]


def breadth_first(
    starts: Iterable[str], step: Callable[[str], Iterable[str]]
) -> Iterator[tuple[str, str]]:
    """Yields each place that can be reached, once and nearest first, with the one before it."""
    queue, seen = list(starts), set()
    for place in queue:
        for neighbour in step(place):
            if neighbour not in seen:
                seen.add(neighbour)
                queue.append(neighbour)
                yield neighbour, place


def shortest_path(start: str, end: str, step: Callable[[str], Iterable[str]]) -> list[str]:
    """The path includes both ends. It is empty if there is none."""
    came_from = dict(breadth_first([start], step))
    path = [end, came_from[end]] if end in came_from else []
    while path and path[-1] != start:
        path.append(came_from[path[-1]])
    return path[::-1]
