"""Links as SilverBullet and Obsidian write them, and the notes they lead to."""

import html
import posixpath
import re
from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from urllib.parse import unquote

from vaultsync.disk.file_kinds import is_markdown
from vaultsync.privacy.audience import path_key

WIKILINK = r"\[\[(?P<wiki_target>(?:[^\[\]\n]|\[[^\[\]\n]{0,80}+\]){1,400}+)\]\]"
_WIKILINK = re.compile(WIKILINK)
_SCHEME = re.compile(r"[a-zA-Z][a-zA-Z0-9+.-]*:|//")
_PLACE = re.compile(r"#.*|@(?:\d+|[lL]\d+(?:[cC]\d+)?)$|\$[A-Za-z_][\w/:-]*$")
_ATTACHMENT = re.compile(
    r"\.(?:png|jpe?g|gif|svg|webp|avif|bmp|heic|pdf|mp[34]|m4a|wav|ogg|flac|webm|mov|mkv|canvas"
    r"|base|excalidraw|csv|txt|json|zip|docx?|xlsx?|pptx?|epub|html?)$",
    re.I,
)
_REFERENCE = re.compile(r"&#\d{2,7};")


@dataclass(frozen=True, slots=True)
class Link:
    """`target` is empty for a link within its own note; `place` is `#Heading`, `$anchor`..."""

    target: str
    place: str = ""
    relative: bool = False

    @property
    def name(self) -> str:
        return name_of(self.target)

    @property
    def starts_at_note(self) -> bool:
        """Is its path read from the folder of the note that has it, rather than from the root?"""
        return bool(self.target) and (self.relative or self.target.startswith(("./", "../")))

    @property
    def is_attachment(self) -> bool:
        return bool(_ATTACHMENT.search(self.target))


def without_ending(path: str) -> str:
    return path.rpartition(".")[0] if is_markdown(path) else path


def name_of(path: str) -> str:
    """The note's name, without its folder and ending."""
    return without_ending(path).rpartition("/")[2]


def _link(reference: str, relative: bool) -> Link:
    place = _PLACE.search(reference)
    target = reference[: place.start()] if place else reference
    return Link(target.strip().removeprefix("^"), place.group().strip() if place else "", relative)


def wikilink(inside: str) -> Link:
    """Parses what is between the brackets. In a table, the pipe before the label is escaped."""
    return _link(inside.partition("|")[0].removesuffix("\\"), relative=False)


def markdown_link(url: str) -> Link | None:
    """None for an address outside the vault."""
    if not url or _SCHEME.match(url):
        return None
    link = _link(url, relative=True)
    return Link(unquote(link.target), unquote(link.place), relative=True)


def link_to(path: str, label: str) -> str:
    """A wikilink in the one form that both editors resolve."""
    return f"[[{without_ending(path)}|{label}]]"


def readable(text: str) -> str:
    """`text` as an editor shows it: labels for wikilinks, characters for their references."""

    def label(match: re.Match[str]) -> str:
        link = wikilink(match["wiki_target"])
        return match["wiki_target"].partition("|")[2] or f"{link.name} {link.place[1:]}".strip()

    text = unescaped(text)
    return _WIKILINK.sub(label, text) if "[[" in text else text


def unescaped(text: str) -> str:
    return _REFERENCE.sub(lambda match: html.unescape(match[0]), text) if "&#" in text else text


class Resolver:
    """Resolves by exact path, else by the end of a path in any case.

    Ties go to the exact case, then the nearest folder, then the shallowest note. A path that
    starts with `/` must be whole. `aliases` pair other names with paths, and are tried last.
    `among` gives more paths, by the key of their name, for a caller that has them sorted so.
    """

    def __init__(
        self,
        paths: Iterable[str],
        aliases: Iterable[tuple[str, str]] = (),
        among: Callable[[str], list[str]] = lambda _: [],
    ) -> None:
        self._among = among
        self._by_alias = {path_key(alias): path for alias, path in aliases}
        self._by_name: dict[str, list[str]] = defaultdict(list)
        for path in paths:
            self._by_name[path_key(name_of(path))].append(path)

    def resolve(self, link: Link, source: str = "") -> str | None:
        if not link.target:
            return source or None
        target = without_ending(link.target)
        named = [*self._by_name.get(key := path_key(link.name), ()), *self._among(key)]
        folder = posixpath.dirname(source)
        from_root = posixpath.normpath(target.lstrip("/"))
        from_here = posixpath.normpath(posixpath.join(folder, target))
        for wanted in (from_here, from_root) if link.starts_at_note else (from_root,):
            if exact := [path for path in named if without_ending(path) == wanted]:
                return exact[0]
        ending = "/" + path_key(from_here if target.startswith(("./", "../")) else from_root)

        def distance(path: str) -> tuple[bool, int, int, str]:
            shared = posixpath.commonpath([folder, posixpath.dirname(path)])
            same_case = without_ending(path).endswith(from_root)
            return not same_case, -len(shared), path.count("/"), path

        fits = [p for p in named if ("/" + path_key(without_ending(p))).endswith(ending)]
        if target.startswith("/"):
            fits = [path for path in fits if path.count("/") == from_root.count("/")]
        return min(fits, key=distance, default=self._by_alias.get(path_key(target)))
