"""Parses text into a note and its entries, and decides which of them are private."""

import datetime
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Literal

from vaultsync.notes.blocks import Block, BlockKind, read_blocks
from vaultsync.notes.dates import date_in, date_in_name, iso_date, split_dated
from vaultsync.notes.frontmatter import Frontmatter, as_list, read_frontmatter, scalars
from vaultsync.notes.inline import TAG_WORD, Inline, read_inline, without_code
from vaultsync.notes.links import Link, name_of, readable
from vaultsync.privacy.secrets import mask

EntryKind = BlockKind | Literal["field"]

_TASK = re.compile(r"\[([^\[\]:\n]|[A-Z][A-Z -]{1,30})\](?:\s+|$)")
_SPEAKER = re.compile(r"([^\W\d_][\w'’.-]*+(?: [^\W\d_][\w'’.-]*+){0,2}): ++\S")
_ONLY_TAGS = re.compile(rf"(?:(?:#<[^<>\n]++>|#{TAG_WORD})[\s,]*+)++")
_GENERATED_START, _GENERATED_END = "<!--#lua", "<!--/lua-->"
# The tag need not be well formed: `secret.#private` hides its line too.
_PRIVATE = re.compile(
    r"#<?private(?![\w-])|(?:\[private::?+|\bprivate::) *+(?!(?:false|no)\b)[^\s\]]", re.I
)
_PRIVATE_TAG = re.compile(r" ?#private(?![\w/-])", re.I)
_NO_MARKUP = Inline()


@dataclass(frozen=True, slots=True)
class Entry:
    """A list item, paragraph, table row, code block, heading or frontmatter field.

    `text` is verbatim; `sentence` is that text without its checkbox and leading date. `date` is
    the entry's own, else its parent's, heading's or note's. `is_event` says that this date is more
    than the day the note was created. `task` is what the checkbox holds, and `parent` the line
    of the item that it is nested in. `lead` is the first line of the quote or table that holds it.
    """

    kind: EntryKind
    line: int
    end_line: int
    text: str
    sentence: str
    date: datetime.date | None = None
    headings: tuple[str, ...] = ()
    level: int = 0
    speaker: str | None = None
    task: str | None = None
    tags: tuple[str, ...] = ()
    attributes: tuple[tuple[str, str], ...] = ()
    links: tuple[Link, ...] = ()
    anchors: tuple[str, ...] = ()
    private: bool = False
    is_event: bool = False
    parent: int = 0
    lead: int = 0

    @property
    def span(self) -> range:
        return range(self.line, self.end_line + 1)

    @property
    def is_done(self) -> bool:
        """One character is a tick, as in Obsidian; of SilverBullet's worded states only DONE."""
        state = (self.task or "").strip()
        return len(state) == 1 or state.upper() == "DONE"


@dataclass(frozen=True, slots=True)
class Note:
    """`private` is the note's own mark. `Audience` decides whether its folder is private."""

    path: str
    title: str
    aliases: tuple[str, ...]
    tags: tuple[str, ...]
    date: datetime.date | None
    private: bool
    frontmatter: Frontmatter
    entries: tuple[Entry, ...]

    @property
    def private_lines(self) -> set[int]:
        """The numbers of the lines that its private entries take up."""
        return {number for entry in self.entries if entry.private for number in entry.span}


def parse_note(path: str, text: str) -> Note:
    lines = text.split("\n")
    front = read_frontmatter(text)
    blocks = read_blocks(lines, front.end)
    tags = [
        tag.lstrip("#").strip("<>")
        for value in front.texts("tags", "tag")
        for tag in as_list(value, ", " if "<" not in value else ",")
    ]
    for block in blocks:
        # In SilverBullet, a paragraph of nothing but tags tags the whole page.
        if block.kind == "paragraph" and not block.parent and _ONLY_TAGS.fullmatch(block.text):
            tags += read_inline(block.text).tags
    own_day = next(filter(None, map(date_in, front.texts("date"))), None) or date_in_name(path)
    day = own_day or next(filter(None, map(date_in, front.texts("created"))), None)
    entries = (
        *_field_entries(front, lines, day, own_day is not None),
        *_body_entries(blocks, day, own_day is not None),
    )
    aliases = (
        readable(alias).strip()
        for value in (f.value for f in front.fields if f.key.lower() in ("aliases", "alias"))
        for alias in (as_list(value) if isinstance(value, str) else scalars(value))
    )
    # YAML takes the tag in `tags: #private` for a comment, so the typed lines count too.
    is_tagged_private = any(_PRIVATE.match(f"#{tag}") for tag in tags) or any(
        _PRIVATE.search(line)
        for field in front.fields
        if field.key.lower() in ("tags", "tag")
        for line in lines[field.line - 1 : field.end_line]
    )
    return Note(
        path=path,
        title=_title(path, front, entries),
        aliases=tuple(dict.fromkeys(filter(None, aliases))),
        tags=tuple(dict.fromkeys(filter(None, tags))),
        date=day,
        private=front.is_private or is_tagged_private,
        frontmatter=front,
        entries=entries,
    )


def parse_masked(path: str, text: str) -> Note:
    """Parses with the secrets masked. Masking may swallow a #private tag or repair frontmatter,
    so privacy is read from the unmasked text."""
    note = parse_note(path, masked := mask(text))
    if masked == text:
        return note
    unmasked = parse_note(path, text)
    hidden = unmasked.private_lines
    entries = (replace(e, private=True) if e.line in hidden else e for e in note.entries)
    return replace(note, private=note.private or unmasked.private, entries=tuple(entries))


def _title(path: str, front: Frontmatter, entries: tuple[Entry, ...]) -> str:
    """An opening heading names the note, unless it is only the first of several like it."""
    opening = next((entry for entry in entries if entry.kind != "field"), None)
    tops = [entry for entry in entries if entry.level == 1]
    heading = [e.text for e in tops if len(tops) == 1 and e is opening and not e.private]
    name = name_of(path)
    if name == "SKILL" and "/" in path:
        # Every skill's file has this name, so its folder names it.
        name = path.split("/")[-2]
    return readable([*front.texts("title", "displayname"), *heading, name][0]).strip() or name


def _field_entries(
    front: Frontmatter, lines: list[str], day: datetime.date | None, is_event: bool
) -> Iterator[Entry]:
    # A block that does not parse is still worth finding.
    unparsed = lines[front.start : front.end - 1] if front.end and not front.fields else []
    if text := "\n".join(unparsed).strip():
        yield Entry("field", front.start + 1, front.end - 1, text, text, day)
    for field in front.fields:
        if values := list(scalars(field.value)):
            text = "\n".join(lines[field.line - 1 : field.end_line]).strip()
            links = tuple(link for value in values for link in read_inline(value).links)
            yield Entry(
                "field",
                field.line,
                field.end_line,
                text,
                f"{field.key}: {', '.join(values)}",
                day,
                attributes=tuple((field.key, value) for value in values),
                links=links,
                private=has_private_mark(text),
                is_event=is_event and bool(links),
            )


def has_private_mark(text: str) -> bool:
    # The substring test is for speed: this runs on every entry.
    return "private" in text.lower() and bool(_PRIVATE.search(without_code(text)))


def _block_has_private_mark(block: Block) -> bool:
    if block.kind != "code":
        return has_private_mark(block.text)
    # Deeply indented list items parse as code, and a fence left open swallows the rest of a note.
    is_fenced = block.text.startswith(("```", "~~~")) and not block.unclosed
    return not is_fenced and bool(_PRIVATE.search(block.text))


def _body_entries(
    blocks: list[Block], day: datetime.date | None, is_event: bool
) -> Iterator[Entry]:
    top = Entry("heading", 0, 0, "", "", day, is_event=is_event)
    sections = [top]
    headings: tuple[str, ...] = ()
    by_line: dict[int, Entry] = {}
    introduction = top
    generated = False
    for block in blocks:
        if block.level:
            sections = [section for section in sections if section.level < block.level]
            headings = headings[: len(sections) - 1]
        if block.level or (block.kind == "paragraph" and not block.parent and not block.lead):
            introduction = top
        parent = by_line.get(block.parent, sections[-1])
        # A list, table, quote or code block is also a child of the paragraph that introduces it.
        private = (
            parent.private
            or introduction.private
            or by_line.get(block.lead, top).private
            or _block_has_private_mark(block)
        )
        comments = without_code(block.text) if block.kind != "code" and "<!--" in block.text else ""
        generated = generated or _GENERATED_START in comments
        inline = _NO_MARKUP if generated or block.kind == "code" else read_inline(block.text)
        generated = generated and _GENERATED_END not in comments
        entry = by_line[block.line] = _entry(block, parent, headings, inline, private)
        if block.level:
            sections.append(entry)
            headings = (*headings, entry.text)
        elif block.kind == "paragraph" and private and block.parent:
            by_line[block.parent] = replace(parent, private=True)
        elif block.kind == "paragraph" and private:
            introduction = entry
        if entry.text:
            yield entry


def _entry(
    block: Block, parent: Entry, headings: tuple[str, ...], inline: Inline, private: bool
) -> Entry:
    task = _TASK.match(block.text) if block.kind == "item" else None
    sentence = block.text[task.end() :] if task else block.text
    day, sentence = split_dated(sentence.lstrip("| ") if block.kind == "row" else sentence)
    speaker = _SPEAKER.match(sentence) if day else None
    if block.kind == "heading":
        day = iso_date(block.text)
    return Entry(
        block.kind,
        block.line,
        block.end_line,
        block.text,
        sentence,
        date=day or parent.date,
        headings=headings,
        level=block.level,
        speaker=speaker[1] if speaker else None,
        task=task[1] if task else None,
        tags=tuple(dict.fromkeys(inline.tags)),
        attributes=tuple(inline.attributes),
        links=tuple(inline.links),
        anchors=tuple(inline.anchors),
        private=private,
        is_event=bool(day) or parent.is_event,
        parent=block.parent,
        lead=block.lead,
    )


def is_marked_private(*texts: str | None) -> bool:
    """Whether any of these texts would make private the list item that holds it."""
    notes = (parse_note("", f"- x {text}") for text in texts if text)
    return any(entry.private for note in notes for entry in note.entries)


def without_private_tag(text: str) -> str:
    return _PRIVATE_TAG.sub("", text).strip()
