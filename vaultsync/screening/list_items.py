"""Writes a message as a list item that reads as it was typed, and does nothing in any editor."""

import re
from collections.abc import Iterator, Sequence

from vaultsync.language.sentences import FENCE
from vaultsync.notes.encoding import normalize_text
from vaultsync.notes.episode_format import INDENT
from vaultsync.notes.inert import escape_markup
from vaultsync.privacy.secrets import MASK, find_secrets, mask

GAP = "\x00"
"""Stands where an encrypted sentence will go. No `clean_text` holds it."""

# These are pasted from terminals. The closing letter would make a token look like part of a word.
COLOUR_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_LINE_BREAK = re.compile("\r\n?|[\x0b\x0c\x85\u2028\u2029]")
_CONTROL = re.compile("[\x00-\x08\x0e-\x1f\x7f-\x9f\ud800-\udfff\ufeff]")
_FENCE = re.compile(rf"(?P<indent> *+)(?P<run>{FENCE}) *+(?P<language>\S*+)(?P<rest>.*)")
# Editors and their plugins run a fence by its language, so only these are named.
_LANGUAGES = frozenset(
    """
    bash c clojure cmake console cpp cs csharp css csv dart diff dockerfile elixir erlang go graphql
    haskell hcl html http ini java javascript js json jsonl jsx julia kotlin latex lua make makefile
    markdown md nginx nix ocaml perl php powershell proto py python r rb ruby rust scala scss sh
    shell sql swift text toml ts tsx txt typescript xml yaml yml zig zsh
    """.split()
)
# Character references do not work in code, so there an invisible joiner disarms our own marks.
_OUR_MARKS = re.compile(r"\[(?=sealed: |id: said-)")
_MARKERS = re.compile(r"(?:\s*+(?:>|(?:[-*+]|\d{1,9}[.)])(?=\s)))*+\s*+")
_BLOCK_START = re.compile(r"#|~(?=~~)|\$(?=\$)|§$|\d(?=\d{3}-\d\d-\d\d[^\n]{0,110}: )")
_RULE = re.compile(r"(?<![^\s>])[-=*_+](?=[-=*_+\s]*+$)")
_HEADING = re.compile(r"#{2,6} ++([^*]++)")
_CODE_SPAN = re.compile(r"(?<!`)(`[^`]++`)(?!`)")
# Dataview runs a code span that starts like this.
_INLINE_QUERY = re.compile(r"\s*+\$?=")


def clean_text(text: str) -> str:
    """Returns the text with LF for each line break, and no control character but the tab."""
    return _CONTROL.sub(
        " ", _LINE_BREAK.sub("\n", normalize_text(COLOUR_CODE.sub("", text)))
    ).strip()


def open_fence(text: str) -> str:
    """The line that opened the code in which `text` ends; "" if it ends in prose."""
    *_, (fence, _) = _blocks(text)
    return fence


def item(lead: str, passages: Sequence[str], marks: str, ciphertexts: Sequence[str] = ()) -> str:
    """The item starts with `lead`, and `marks` end its first line. `ciphertexts` fill the GAPs."""
    lines = [line for passage in passages for line in _lines(passage)]
    while lines and not lines[0]:
        del lines[0]
    first = lines[0] if lines else ""
    is_table = any("|" in line for line in lines[1:2])
    if first.startswith("```") or (lines[1:] and (_markers_of(first) or is_table)):
        lines.insert(0, "")
    body = "\n".join(line and INDENT + line for line in lines).removeprefix(INDENT).rstrip()
    # Harmless words may read as a secret next to the speaker or a mark, or once escaped.
    text = lead + body
    for pause in ("", " …"):
        if not find_secrets(whole := _assembled(text, marks, ciphertexts, pause)):
            return whole
        if (masked := mask(text)).startswith(lead) and masked.count(GAP) == len(ciphertexts):
            text = masked
            if not find_secrets(whole := _assembled(text, marks, ciphertexts, pause)):
                return whole
    return " ".join([f"{lead}… {MASK}", *ciphertexts, marks])


def _assembled(text: str, marks: str, ciphertexts: Sequence[str], pause: str) -> str:
    """Adds the marks and the ciphertexts. A `pause` parts each from the words before it."""
    head, newline, rest = text.partition("\n")
    first, *others = f"{head.rstrip()}{pause} {marks}{newline}{rest}".split(GAP)
    before = pause and "… "
    return first + "".join(before + a + b for a, b in zip(ciphertexts, others, strict=True))


def _blocks(text: str) -> Iterator[tuple[str, list[str]]]:
    """Yields prose and code in turn, each with its opening fence. The last one is not closed."""
    opening: re.Match[str] | None = None
    lines: list[str] = []
    for line in text.split("\n"):
        fence = _FENCE.fullmatch(line) if GAP not in line else None
        if fence and (not opening or _closes(fence, opening)):
            yield opening[0] if opening else "", lines
            opening, lines = None if opening else fence, []
        else:
            lines.append(line)
    yield opening[0] if opening else "", lines


def _closes(fence: re.Match[str], opening: re.Match[str]) -> bool:
    is_level = len(fence["indent"]) < len(opening["indent"]) + 4
    return is_level and fence["run"].startswith(opening["run"]) and not fence["language"]


def _lines(text: str) -> Iterator[str]:
    for opening, lines in _blocks(text):
        if fence := _FENCE.fullmatch(opening):
            yield from _code(fence, lines)
        else:
            yield from map(_prose, lines)


def inert_code(line: str) -> str:
    """For a line within a block of code, which it must not close."""
    return _OUR_MARKS.sub("[\u2060", re.sub(r"^(?=`{3}|~{3})", "\u2060", line))


def _code(opening: re.Match[str], lines: list[str]) -> Iterator[str]:
    code = _OUR_MARKS.sub("[\u2060", "\n".join(lines))
    code = re.sub(rf"(?m)^ {{0,{len(opening['indent'])}}}", "", code)
    fence = "`" * max(3, 1 + max(map(len, re.findall("`+", code)), default=0))
    language = opening["language"].lower()
    if language not in _LANGUAGES or opening["rest"].strip():
        # It may be the first words of the code, so it is kept.
        info = (opening["language"] + opening["rest"]).strip()
        yield from [_prose(f"({info})")] if info else []
        language = ""
    yield from (fence + language, *code.split("\n"), fence)


def _markers_of(line: str) -> str:
    return match[0] if (match := _MARKERS.match(line)) else ""


def _prose(line: str) -> str:
    line = line.rstrip()
    if heading := _HEADING.fullmatch(line):
        line = f"**{heading[1]}**"
    if not line.strip("-=*_+> \t") and (rule := _RULE.search(line)):
        return line[: rule.start()] + _escaped(rule) + line[rule.end() :]
    markers = _markers_of(line)
    words = line[len(markers) :]
    start = _BLOCK_START.match(words)
    return markers + (_escaped(start) + _inline(words[1:]) if start else _inline(words))


def _escaped(match: re.Match[str]) -> str:
    return f"&#{ord(match[0])};"


def _inline(words: str) -> str:
    parts = enumerate(_CODE_SPAN.split(words))
    return "".join(part if at % 2 and _is_inert(part[1:-1]) else _typed(part) for at, part in parts)


def _is_inert(code: str) -> bool:
    """A code span stays one only if it is no query, and would do nothing even as prose."""
    return _typed(code) == code and not _INLINE_QUERY.match(code)


def _typed(words: str) -> str:
    # With no link left to split, a pipe can only make a table.
    return escape_markup(words).replace("&#124;", "|")
