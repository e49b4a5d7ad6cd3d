"""Where the sentences of a text, and its blocks of fenced code, begin and end."""

import re

QUESTION_MARKS = ("?", "？", "؟")
_ABBREVIATION = r"(?<!\b[A-Z])(?<!\b(?:Dr|Mr|Ms|St|vs))(?<!\bMrs)(?<!\bProf)(?<!\.[a-z])"
SENTENCE_END = rf"(?:{_ABBREVIATION}\.|[!?])(?=\s|$|\[\d)|[。！？؟।\n]"
# In chat, titles are typed in lower case too, and the number of a list item is no sentence.
_END = re.compile(rf"(?<!\b(?:dr|mr|ms|st))(?<!\bmrs)(?<!^\d)(?<!^\d\d)(?:{SENTENCE_END})|\n", re.M)
# A fence opens or closes a code block. With another backtick on its line, it is inline code.
FENCE = r"`{3,}+(?![^\n`]*+`)|~{3,}+"
# This is a fence at the start of a line, which may be in a quote or begin a list item.
_FENCE_LINE = rf"[ \t>]*+(?:(?:[-*+]|\d{{1,9}}[.)]) ++)?({FENCE})"
_FENCED = re.compile(rf"^{_FENCE_LINE}.*?(?:^[ \t>]*+\1[`~]*+[ \t\r]*+$|\Z)", re.M | re.S)
_OPENING = re.compile(_FENCE_LINE)

Span = tuple[int, int]


def sentence_spans(text: str) -> list[Span]:
    """Returns the sentences without the space between them. A line break ends one."""
    spans, start = [], 0
    for end in (*(match.end() for match in _END.finditer(text)), len(text)):
        if words := text[start:end].strip():
            first = text.index(words, start)
            spans.append((first, first + len(words)))
        start = end
    return spans


def prose_spans(text: str) -> list[Span]:
    """Returns the sentences outside fenced code. A fence that is left open runs to the end."""
    spans: list[Span] = []
    start = 0
    for end, after in (*(code.span() for code in _FENCED.finditer(text)), (len(text), 0)):
        spans += [(start + first, start + last) for first, last in sentence_spans(text[start:end])]
        start = after
    return spans


def closes_fence(line: str, fence: str) -> bool:
    """Does the line end the block of code that the run `fence` opened?"""
    run = line.strip(" \t>")
    return run.startswith(fence) and not run.strip(fence[0])


def fence_after(line: str, fence: str) -> str:
    """Takes the fence that is open before the line, and returns the one after it. "" is none."""
    if fence:
        return "" if closes_fence(line, fence) else fence
    return opening[1] if (opening := _OPENING.match(line)) else ""
