"""Bytes to text and back, such that lines an edit leaves alone keep their exact bytes."""

import codecs
import re
from collections import defaultdict, deque
from difflib import SequenceMatcher

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
_LINE_END = re.compile(r"\r\n|\r|\n")
_LINE = re.compile(r"[^\r\n]*(?:\r\n|\r|\n)|[^\r\n]+")
_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_WINDOWS_1252 = {0xDC00 + b: bytes([b]).decode("cp1252", "replace") for b in range(128, 256)}
_REAL_NON_ASCII = re.compile("[^\x00-\x7f\udc80-\udcff]")

# difflib takes up to cubic time, so it is given no more pairs of lines than this.
_DIFFLIB_PAIRS = 40_000


class NotTextError(ValueError):
    """The bytes are no text in any encoding that vaultsync reads."""


def _split_bom(data: bytes) -> tuple[bytes, str, str]:
    """The BOM, the codec and the text. Bytes that are not UTF-8 come as lone surrogates."""
    bom, codec = next(((b, c) for b, c in _BOMS if data.startswith(b)), (b"", "utf-8"))
    try:
        text = data[len(bom) :].decode(codec, "surrogateescape" if codec == "utf-8" else "strict")
    except UnicodeDecodeError as error:
        raise NotTextError(f"it is broken {codec}") from error
    if text.count("\0") * 10 > len(text):
        raise NotTextError("it holds binary data, or UTF-16 with no byte order mark")
    return bom, codec, text


def mended(text: str) -> str:
    """Reads bytes that were not UTF-8 as Windows-1252, and makes every line end in LF."""
    if _STRAY_BYTE.search(text):
        text = text.translate(_WINDOWS_1252)
    return _LINE_END.sub("\n", text) if "\r" in text else text


def decode(data: bytes) -> str:
    return mended(_split_bom(data)[2])


def rewrite(data: bytes, text: str) -> bytes:
    """`text` saved the way `data` was: the same BOM, encoding and line endings."""
    bom, codec, stored = _split_bom(data)
    old = _LINE.findall(stored)
    new = _LINE.findall(text)
    first_end = _LINE_END.search(stored)
    line_end = first_end.group() if first_end else "\n"
    is_1252 = not bom and _STRAY_BYTE.search(stored) and not _REAL_NON_ASCII.search(stored)
    kept = matching_lines([mended(x).rstrip("\n") for x in old], [x.rstrip("\n") for x in new])
    parts = [bom]
    for number, line in enumerate(new):
        if number in kept:
            line_as_stored = old[kept[number]]
            if not line.endswith(("\r", "\n")):
                line_as_stored = line_as_stored.rstrip("\r\n")
            elif not line_as_stored.endswith(("\r", "\n")):
                line_as_stored += line_end
            parts.append(line_as_stored.encode(codec, "surrogateescape"))
        else:
            # Markdown shows a character reference as the character that 1252 lacks.
            line = line.replace("\n", line_end)
            parts.append(line.encode("cp1252" if is_1252 else codec, "xmlcharrefreplace"))
    return b"".join(parts)


def matching_lines(old: list[str], new: list[str]) -> dict[int, int]:
    """For each line of `new` that stood in `old`, its place there. Both count from 0."""
    most = min(len(old), len(new))
    head = next((i for i in range(most) if old[i] != new[i]), most)
    tail = next((i for i in range(most - head) if old[-1 - i] != new[-1 - i]), most - head)
    kept = {i: i for i in range(head)}
    kept.update({len(new) - 1 - i: len(old) - 1 - i for i in range(tail)})
    pairs = _pairs(old[head : len(old) - tail], new[head : len(new) - tail])
    kept.update({head + b: head + a for a, b in pairs})
    return kept


def _pairs(old: list[str], new: list[str]) -> list[tuple[int, int]]:
    """In a long stretch, equal lines pair off in turn, so a line that moved is also kept."""
    if len(old) * len(new) <= _DIFFLIB_PAIRS:
        blocks = SequenceMatcher(None, old, new, autojunk=False).get_matching_blocks()
        return [(a + i, b + i) for a, b, size in blocks for i in range(size)]
    places: dict[str, deque[int]] = defaultdict(deque)
    for at, line in enumerate(old):
        places[line].append(at)
    return [(places[line].popleft(), at) for at, line in enumerate(new) if places.get(line)]
