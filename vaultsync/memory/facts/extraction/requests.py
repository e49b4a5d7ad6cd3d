"""Takes out of a message what its sender asks to have remembered, in their own words."""

import re
from itertools import islice

from vaultsync.language.clauses import ASKING, lead_in
from vaultsync.language.english import ORDERS, is_finite
from vaultsync.language.sentences import prose_spans
from vaultsync.memory.facts.extraction.assertions import is_brief, is_meant, own_words

_REQUEST = re.compile(
    r"(?P<polite>\b(?:can|could|will|would) you (?:please )?|\bI (?:want|need) you to )?"
    r"\b(?:remember|memori[sz]e|don['’]?t forget|make a note(?: of)?)"
    r"(?:(?: (?:this|that|the following))?(?: for (?:me|later))?(?: please| pls)?"
    r"(?:(?P<colon> ?:|(?<=this) [-–—])\s*|(?P<back>(?<!remember)(?<!forget)[.!?]*$))|"
    r" this[,.]? (?=\S)| that,? | (?=(?:I|I['’]?m|my|our)\b))",
    re.I,
)
# "Remember that bug we fixed" recalls something, where "remember that Tom has it" tells.
_RECALLS = re.compile(
    r"(?!(?:my|our|the|i|we|if|when)\b)(?:[a-z-]+ ){1,3}?(?:we|I|i|you|from|when|where|that)\b"
)
_NEXT_REQUEST = re.compile(rf"(?:[,;] | [-–—] )(?:and |so |also )?(?:{ASKING})", re.I)
_REFERS_BACK = re.compile(r"(?:he|she|it|they|his|her|their)\b", re.I)
_MOST = 20
"""Each fact is a commit."""


def split_requests(message: str) -> tuple[list[str], str]:
    """The texts to remember, and the message without them."""
    if not _REQUEST.search(message.replace("\n", ": ")):
        return [], message
    spans, own = prose_spans(message), _letters(own_words(message))
    is_task = is_brief(message)
    texts, rest, read_to = [], [], 0
    found = ((at, hit) for at, span in enumerate(spans) if (hit := _REQUEST.search(message, *span)))
    for at, request in islice(found, _MOST):
        start, end = spans[at]
        if start < read_to or (is_task and at and not request["colon"]):
            continue
        before = message[start : request.start()]
        if request["back"] is not None:
            told = (start, request.start()) if lead_in(before) != before else spans[max(at - 1, 0)]
            if told[0] >= request.start() or (request[0].endswith("?") and not request["polite"]):
                continue
            cut = told[0], end
        else:
            told = request.end(), _end_of_told(message, request, spans[at : at + 50])
            cut = request.start(), told[1]
        text = " ".join(message[slice(*told)].split()).strip(" ,;.!-–—")
        opener = re.split(r"[,;:] | [-–—] ", before)[-1]
        if (
            lead_in(opener) == opener
            and cut[0] >= read_to
            and _tells(text, request)
            and _letters(before + request[0]) in own
            and is_meant(message[: cut[0]], message[cut[1] : cut[1] + 40])
        ):
            texts.append(text.rstrip("?"))
            rest.append(message[read_to : cut[0]])
            read_to = cut[1]
    return texts, "\n".join([*rest, message[read_to:]])


def _end_of_told(message: str, request: re.Match[str], spans: list[tuple[int, int]]) -> int:
    """It runs on over the sentences that belong to it, and stops at a question or an order."""
    end = spans[0][1]
    if following := _NEXT_REQUEST.search(message, request.end(), end):
        return following.start()
    is_below = request.end() == end
    for start, next_end in spans[1:]:
        sentence, breaks = message[start:next_end], message.count("\n", end, start)
        is_new = sentence.endswith("?") or sentence.split()[0].lower() in ORDERS
        goes_on = (request["colon"] or _REFERS_BACK.match(sentence)) and breaks <= is_below
        if end > request.end() and (is_new or not goes_on or _REQUEST.search(sentence)):
            break
        end = next_end
    return end


def _tells(text: str, request: re.Match[str]) -> bool:
    if request["colon"]:
        return any(map(str.isalnum, text))
    if "?" in text and not request["polite"]:
        return False
    recalled = _RECALLS.match(text)
    return len(text.split()) > 2 - text.lower().startswith("i") and not (
        recalled and not any(map(is_finite, recalled[0].split()[1:]))
    )


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text)
