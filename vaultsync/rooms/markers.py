"""Finds `[blocked]`, `[decision]` and `[done]` where a message uses them."""

import re
from dataclasses import dataclass

from vaultsync.language.sentences import FENCE
from vaultsync.notes.encoding import one_line
from vaultsync.notes.inline import without_code
from vaultsync.outbox.message_text import MARKER_KINDS

MOST = 10
_LONGEST = 500
_MARKER = re.compile(rf"(?<![\w\\\[/=])\[ ?({'|'.join(MARKER_KINDS)}) ?\](?![\](])", re.I)
_FENCE = re.compile(rf"\s*({FENCE})")
_RECALLED = re.compile(r"<memory>.*?(?:</memory>|\Z)|^From memory \(.*?$(?:\n- .*?$)*", re.S | re.M)
_QUOTATION = re.compile(
    r"(?<!\w)\"[^\"]{1,2000}+\"|[“„«][^“”»]{1,2000}+[”“»]|「[^」]{1,2000}+」|"
    r"(?<!\w)['‘](?:[^'’\n]|['’](?=\w)){1,400}+['’]"
)
_BEFORE_A_MENTION = re.compile(
    r"(?:\b(?:not(?: yet)?|never|no longer|with|says?|said|writes?|wrote|"
    r"(?<!\bthe )(?<!\ba )(?<!blog )(?:posts?|type)|(?<!ready to )(?:send|use)|"
    r"(?:i|we|you|he|she|it|they|who) posted|as|an?|the|until|when|once|if|for)|n['’]t)[ *_]+$",
    re.I,
)
_AFTER_A_MENTION = re.compile(r"[ *_]*(?:markers?\b|means\b|\?)", re.I)
_ITEM = re.compile(r"\s*(?:[-*+•]|\(?(?:\d\d?|[A-Za-z])[.)]) +(?:\[ \] +)?(?=\S)")
_LETTERED = re.compile(r"(?:^|\s)\(?(?:\d|[a-jA-J])\) +")
_OPTIONS = re.compile(r"\s*\(?\b(?:options|choices) *:", re.I)
_BARS = re.compile(r"\s*\|\s*| / ")
_COMMAS = re.compile(r"\s*[;,] +(?:or )?| or ")


@dataclass(frozen=True)
class Marker:
    """For a decision with `options`, `text` is the question."""

    kind: str
    text: str
    options: tuple[str, ...] = ()


def markers_in(message: str) -> list[Marker]:
    lines = _own_lines(message)
    places = [_places(bare) for _, bare in lines]
    found = []
    for at, (line, _) in enumerate(lines):
        if not (here := places[at]):
            continue
        end = next((n for n in range(at + 1, len(lines)) if places[n]), len(lines))
        for place, after in zip(here, [*here[1:], None], strict=True):
            words = _trimmed(line[place.end() : after.start() if after else None])
            lead = _ITEM.sub("", line[: place.start()]) if place is here[0] else ""
            # "Shipped. [done]" and "We are [blocked] on the key" say it before the marker.
            if re.search(r"\w", lead):
                joint = f" {place[1].lower()} " if words and lead.rstrip()[-1].isalnum() else " "
                words = _trimmed(f"{lead.rstrip(' *_')}{joint}{words}")
            below = [] if after else [text for text, _ in lines[at + 1 : end] if text.strip()]
            above = [text for text, _ in lines[:at] if text.strip()] * (not any(places[:at]))
            found.append(_marker(place[1].lower(), words, below, above))
        if len(found) >= MOST:
            break
    return list(dict.fromkeys(found))[:MOST]


def _own_lines(message: str) -> list[tuple[str, str]]:
    """Each line that is not code or a quote, and the same with what it quotes blanked out."""
    kept, fence = [], ""
    for line in _RECALLED.sub("", "\n".join(message.lstrip("\ufeff").splitlines())).split("\n"):
        opening = _FENCE.match(line)
        is_indented = line.startswith(("    ", "\t")) and not _ITEM.match(line)
        if fence:
            fence = "" if opening and opening[1].startswith(fence) else fence
        elif opening:
            fence = opening[1]
        elif not (line.lstrip().startswith(">") or is_indented):
            kept.append(line)
    blanked = _QUOTATION.sub(lambda match: re.sub(r"[^\n]", "x", match[0]), "\n".join(kept))
    return list(zip(kept, blanked.split("\n"), strict=True)) if kept else []


def _places(line: str) -> list[re.Match[str]]:
    def is_used(place: re.Match[str]) -> bool:
        before, after = line[: place.start()], line[place.end() :]
        is_code = "`" in before and "\0" not in without_code(f"{before}\0{after}")
        is_mention = _BEFORE_A_MENTION.search(before[-30:]) or _AFTER_A_MENTION.match(after)
        return not (is_code or is_mention)

    return [place for place in list(_MARKER.finditer(line))[: MOST * 5] if is_used(place)]


def _marker(kind: str, words: str, below: list[str], above: list[str]) -> Marker:
    if not words and below:
        words, below = _trimmed(below[0]), below[1:]
    words = words or _trimmed(" ".join(above))
    if kind == "decision":
        question, options = _choice(words[: 4 * _LONGEST], below)
        options = [_trimmed(option).rstrip(".?,;")[:_LONGEST] for option in options]
        if question and len(distinct := tuple(dict.fromkeys(filter(None, options)))) > 1:
            return Marker(kind, _trimmed(question)[:_LONGEST], distinct)
    return Marker(kind, one_line(" ".join([words, *below]))[:_LONGEST])


def _choice(words: str, below: list[str]) -> tuple[str, list[str]]:
    if len(listed := [line[found.end() :] for line in below if (found := _ITEM.match(line))]) > 1:
        return _OPTIONS.sub("", words), listed
    whole = " ".join(
        [words, *(line for line in below if _OPTIONS.match(line) or _BARS.search(line))]
    )
    if len(parts := _LETTERED.split(whole)) > 2:
        return _OPTIONS.sub("", parts[0]), [re.sub(r",? or$", "", option) for option in parts[1:]]
    if named := _OPTIONS.search(whole):
        rest = whole[named.end() :].rstrip(").")
        return whole[: named.start()], (_BARS if _BARS.search(rest) else _COMMAS).split(rest)
    if split := re.fullmatch(r"(.+?\?|.+?(?=: )):? +(.+)", whole):
        question, rest = split.groups()
        options = (_BARS if _BARS.search(rest) else _COMMAS).split(rest)
        # A sentence with an "or" in it is no list.
        if _BARS.search(rest) or (
            " or " in rest and all(len(option.split()) < 5 for option in options)
        ):
            return question, options
    return words, []


def _trimmed(text: str) -> str:
    return re.sub(r"^(?:[*_]*[:.,–—-]?(?:\s+|$))+|[\s:]+[*_]*$", "", one_line(text)[: 5 * _LONGEST])
