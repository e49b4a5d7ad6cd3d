"""Where the sentences of a text begin and end."""

import re

_ABBREVIATION = r"(?<!\b[A-Z])(?<!\b(?:Dr|Mr|Ms|St|vs))(?<!\bMrs)(?<!\bProf)(?<!\.[a-z])"
SENTENCE_END = rf"(?:{_ABBREVIATION}\.|[!?])(?=\s|$|\[\d)|[。！？\n]"
# In chat, titles are typed in lower case too, and the number of a list item is no sentence.
_END = re.compile(rf"(?<!\b(?:dr|mr|ms|st))(?<!\bmrs)(?<!^\d)(?<!^\d\d)(?:{SENTENCE_END})|\n", re.M)

Span = tuple[int, int]


def sentence_spans(text: str) -> list[Span]:
    """In order, and without the space between them. A line break ends a sentence."""
    spans, start = [], 0
    for end in (*(found.end() for found in _END.finditer(text)), len(text)):
        if words := text[start:end].strip():
            first = text.index(words, start)
            spans.append((first, first + len(words)))
        start = end
    return spans
