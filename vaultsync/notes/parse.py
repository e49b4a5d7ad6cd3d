"""Text to a Note."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import date

from vaultsync.notes.blocks import Block, read_blocks
from vaultsync.notes.dates import date_of_path, iso_date, split_dated
from vaultsync.notes.frontmatter import Frontmatter, as_list, read_frontmatter, scalars
from vaultsync.notes.inline import Inline, read_inline
from vaultsync.notes.links import name_of, readable
from vaultsync.notes.note import Entry, Note

_TASK = re.compile(r"\[([^\[\]:\n]|[A-Z][A-Z -]{1,30})\](?:\s+|$)")
_SPEAKER = re.compile(r"([^\W\d_][\w'’.-]*(?: [^\W\d_][\w'’.-]*){0,2}): +\S")
_ONLY_TAGS = re.compile(r"(?:(?:#<[^<>\n]+>|#[\w/-]++)[\s,]*+)++")
_GENERATED_START, _GENERATED_END = "<!--#lua", "<!--/lua-->"
# Privacy does not wait for a well-formed tag: `secret.#private` hides its line too.
_PRIVATE = re.compile(r"#<?private(?![\w-])|\[private::? *(?!false|no\b)[^\s\]]", re.I)
_CODE_SPAN = re.compile(r"`[^`\n]*`")
# Files with these names are known by their folder.
_FOLDER_NOTES = {"SKILL"}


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
    own_day = next(filter(None, map(iso_date, front.texts("date"))), None) or date_of_path(path)
    day = own_day or next(filter(None, map(iso_date, front.texts("created"))), None)
    entries = (
        *_field_entries(front, lines, day, own_day is not None),
        *_body_entries(blocks, day, own_day is not None),
    )
    return Note(
        path=path,
        title=_title(path, front, entries),
        aliases=tuple(dict.fromkeys(_aliases(front))),
        tags=tuple(dict.fromkeys(filter(None, tags))),
        date=day,
        private=front.is_private or any(_PRIVATE.match(f"#{tag}") for tag in tags),
        frontmatter=front,
        entries=entries,
    )


def _title(path: str, front: Frontmatter, entries: tuple[Entry, ...]) -> str:
    opening = next((entry for entry in entries if entry.kind != "field"), None)
    heading = [opening.text] if opening and opening.level == 1 and not opening.private else []
    name = name_of(path)
    if name in _FOLDER_NOTES and "/" in path:
        name = path.split("/")[-2]
    return readable([*front.texts("title", "displayname"), *heading, name][0]).strip() or name


def _aliases(front: Frontmatter) -> Iterator[str]:
    for field in front.fields:
        if field.key.lower() in ("aliases", "alias"):
            typed = as_list(field.value) if isinstance(field.value, str) else scalars(field.value)
            yield from filter(None, (readable(alias).strip() for alias in typed))


def _field_entries(
    front: Frontmatter, lines: list[str], day: date | None, is_event: bool
) -> Iterator[Entry]:
    if front.end and not front.fields:
        # A block that does not parse is still worth finding.
        if text := "\n".join(lines[front.start : front.end - 1]).strip():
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
                private=_is_marked_private(text),
                is_event=is_event and bool(links),
            )


def _is_marked_private(text: str) -> bool:
    return bool(_PRIVATE.search(text) and _PRIVATE.search(_CODE_SPAN.sub("", text)))


def _body_entries(blocks: list[Block], day: date | None, is_event: bool) -> Iterator[Entry]:
    top = Entry("heading", 0, 0, "", "", day, is_event=is_event)
    headings: list[Entry] = []
    by_line: dict[int, Entry] = {}
    introduction: Entry | None = None
    generated = False
    for block in blocks:
        if block.kind == "heading":
            headings = [heading for heading in headings if heading.level < block.level]
        section = headings[-1] if headings else top
        generated = generated or (block.kind != "code" and _GENERATED_START in block.text)
        entry = _entry(block, by_line.get(block.parent, section), inert=generated)
        generated = generated and _GENERATED_END not in block.text
        if block.kind == "heading":
            introduction = None
        elif block.kind == "paragraph" and not block.parent:
            introduction = entry
        # A list, table or code block is also a child of the paragraph that introduces it.
        private = entry.private or section.private or bool(introduction and introduction.private)
        entry = replace(entry, headings=tuple(h.text for h in headings), private=private)
        by_line[entry.line] = entry
        if block.kind == "heading":
            headings.append(entry)
        if entry.text:
            yield entry


def _entry(block: Block, parent: Entry, inert: bool) -> Entry:
    is_code = block.kind == "code"
    task = _TASK.match(block.text) if block.kind == "item" else None
    sentence = block.text[task.end() :] if task else block.text
    day, sentence = split_dated(sentence.lstrip("| ") if block.kind == "row" else sentence)
    speaker = _SPEAKER.match(sentence) if day else None
    if block.kind == "heading":
        day = iso_date(block.text)
    inline = Inline() if is_code or inert else read_inline(block.text)
    return Entry(
        block.kind,
        block.line,
        block.end_line,
        block.text,
        sentence,
        date=day or parent.date,
        level=block.level,
        speaker=speaker[1] if speaker else None,
        task=task[1] if task else None,
        tags=tuple(dict.fromkeys(inline.tags)),
        attributes=tuple(inline.attributes),
        links=tuple(inline.links),
        anchors=tuple(inline.anchors),
        # Deeply indented list items parse as code, so only a fence makes #private mere text.
        private=parent.private
        or (not block.text.startswith(("```", "~~~")) and _is_marked_private(block.text)),
        is_event=bool(day) or parent.is_event,
    )
