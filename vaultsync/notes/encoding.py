"""Decodes a note, cleans up text, and encodes an edit so that untouched lines keep their bytes."""

import re
from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Callable, Container
from contextlib import suppress
from difflib import SequenceMatcher

from vaultsync.disk.decoding import bom_and_codec, code_page_of, decode_text

_LINE_END = re.compile(r"\r\n|\r|\n")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_WINDOWS_1252 = {0xDC00 + b: bytes([b]).decode("cp1252", "replace") for b in range(128, 256)}
_REAL_NON_ASCII = re.compile("[^\x00-\x7f\udc80-\udcff]")
_ANY_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff\ufeff]")
CONTROL_CHARACTERS = re.compile("[\x00-\x08\x0b-\x1f\x7f\ud800-\udfff\ufeff]")

# difflib takes up to cubic time, so it is given no more pairs of lines than this.
_DIFFLIB_PAIRS = 40_000

_SAMPLE_BYTES = 20_000

_Pairs = list[tuple[int, int]]


class NotTextError(ValueError):
    """The bytes are no text in any encoding that vaultsync reads."""


def _split_bom(data: bytes) -> tuple[bytes, str, str]:
    """The BOM, the codec and the text. Bytes of Windows-1252, and stray ones among UTF-8, come as
    lone surrogates."""
    bom, codec = bom_and_codec(data)
    try:
        text = decode_text(data, utf8_errors="surrogateescape", wide_errors="strict")
    except UnicodeDecodeError as error:
        raise NotTextError(f"it is broken {codec}") from error
    if text.count("\0") * 10 > len(text):
        raise NotTextError("it holds binary data, or UTF-16 with no byte order mark")
    if not bom and _STRAY_BYTE.search(text) and (page := _other_code_page(data, text)):
        return bom, page, data.decode(page)
    return bom, codec, text


def _other_code_page(data: bytes, as_utf8: str) -> str | None:
    """Only one that gives back the same bytes will do, since an edit must keep them."""
    if len(_STRAY_BYTE.findall(as_utf8)) > len(_REAL_NON_ASCII.findall(as_utf8)):
        # Lines of ASCII are left out, so that adding some cannot change the answer.
        sample = b"\n".join(line for line in data.splitlines() if not line.isascii())
        with suppress(UnicodeError):
            page = code_page_of(sample[:_SAMPLE_BYTES])
            return page if page != "cp1252" and data.decode(page).encode(page) == data else None
    return None


def normalize_text(text: str) -> str:
    """Reads bytes that were not UTF-8 as Windows-1252, and makes every line end in LF."""
    if _STRAY_BYTE.search(text):
        text = text.translate(_WINDOWS_1252)
    return _LINE_END.sub("\n", text) if "\r" in text else text


def without_control_characters(text: str) -> str:
    """Keeps tabs and line ends, which become LF."""
    return CONTROL_CHARACTERS.sub("", normalize_text(text))


def one_line(text: str) -> str:
    """Replaces line ends, control characters and runs of white space with one space."""
    return " ".join(_ANY_CONTROL.sub(" ", normalize_text(text)).split())


def _plain_text(data: bytes) -> str | None:
    """Returns the text of UTF-8 with LF and no BOM, which nearly every note is."""
    with suppress(UnicodeError):
        if not (b"\r" in data or b"\0" in data or bom_and_codec(data)[0]):
            return data.decode()
    return None


def decode(data: bytes) -> str:
    return _plain_text(data) or normalize_text(_split_bom(data)[2])


def encode_like(data: bytes, text: str) -> bytes:
    """Encodes `text` the way `data` was encoded: the same BOM, encoding and line endings."""
    with suppress(UnicodeError):
        if "\r" not in text and _plain_text(data):
            return text.encode()
    bom, codec, stored = _split_bom(data)
    old = _LINE.findall(stored)
    new = _LINE.findall(text)
    first_end = _LINE_END.search(stored)
    line_end = first_end.group() if first_end else "\n"
    is_1252 = not bom and _STRAY_BYTE.search(stored) and not _REAL_NON_ASCII.search(stored)
    kept = matching_lines(
        [normalize_text(x).rstrip("\n") for x in old], [x.rstrip("\n") for x in new]
    )
    parts = [bom]
    for number, line in enumerate(new):
        if number in kept:
            words = old[kept[number]].rstrip("\r\n")
            end = old[kept[number]][len(words) :] or line_end
            parts.append(
                (words + end * line.endswith(("\r", "\n"))).encode(codec, "surrogateescape")
            )
        else:
            # Markdown shows a character reference as the character that a code page lacks.
            line = line.replace("\n", line_end)
            parts.append(line.encode("cp1252" if is_1252 else codec, "xmlcharrefreplace"))
    return b"".join(parts)


def split_lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def line_changes(old: str, new: str) -> tuple[Counter[str], Counter[str]]:
    """Returns the lines that were added and those that were removed. Blank lines do not count."""
    if old.endswith("\n") and new.startswith(old):
        old, new = "", new[len(old) :]
    before, after = (Counter(filter(str.strip, text.split("\n"))) for text in (old, new))
    return after - before, before - after


def matching_lines(old: list[str], new: list[str]) -> dict[int, int]:
    """For each line of `new` that stood in `old`, its place there. Both count from 0.

    Matches never cross: a line that moved counts as removed and added.
    """
    return {in_new: in_old for in_old, in_new in _between_equal_ends(old, new, _diff_pairs)}


def _between_equal_ends(
    old: list[str], new: list[str], match: Callable[[list[str], list[str]], _Pairs]
) -> _Pairs:
    """Pairs the equal lines at both ends, and lets `match` pair what lies between."""
    most = min(len(old), len(new))
    head = next((i for i in range(most) if old[i] != new[i]), most)
    tail = next((i for i in range(most - head) if old[-1 - i] != new[-1 - i]), most - head)
    middle = match(old[head : len(old) - tail], new[head : len(new) - tail])
    return [
        *((i, i) for i in range(head)),
        *((head + a, head + b) for a, b in middle),
        *((len(old) - i, len(new) - i) for i in range(tail, 0, -1)),
    ]


def _diff_pairs(old: list[str], new: list[str]) -> _Pairs:
    """A long stretch is first cut at the lines that occur once, as in a patience diff."""
    if len(old) * len(new) <= _DIFFLIB_PAIRS:
        blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
        return [(a + i, b + i) for a, b, size in blocks for i in range(size)]
    counts = Counter(old + new)
    anchors = _pair_in_order(old, new, {line for line, count in counts.items() if count > 2})
    pairs: _Pairs = []
    old_at = new_at = 0
    for in_old, in_new in [*anchors, (len(old), len(new))]:
        if in_old > old_at and in_new > new_at:
            gap = _between_equal_ends(old[old_at:in_old], new[new_at:in_new], _pair_in_order)
            pairs += ((old_at + a, new_at + b) for a, b in gap)
        pairs.append((in_old, in_new))
        old_at, new_at = in_old + 1, in_new + 1
    return pairs[:-1]


def _pair_in_order(old: list[str], new: list[str], left_out: Container[str] = ()) -> _Pairs:
    """Pairs off equal lines in turn, and keeps the most pairs that do not cross."""
    places: dict[str, deque[int]] = defaultdict(deque)
    for at, line in enumerate(old):
        if line not in left_out:
            places[line].append(at)
    pairs = [(places[line].popleft(), at) for at, line in enumerate(new) if places.get(line)]
    # ends[n] is the lowest place in `old` at which a run of n + 1 pairs can end.
    ends: list[int] = []
    ranks = []
    for in_old, _ in pairs:
        ranks.append(rank := bisect_left(ends, in_old))
        ends[rank : rank + 1] = [in_old]
    run: _Pairs = []
    for pair, rank in zip(reversed(pairs), reversed(ranks), strict=True):
        if rank == len(ends) - len(run) - 1:
            run.append(pair)
    return run[::-1]
