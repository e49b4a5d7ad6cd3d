"""Learns lasting facts from a message, by rules. When in doubt, it learns nothing."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice

from vaultsync.language.clauses import ASKING, Clause, lead_in
from vaultsync.language.english import ORDERS, PETS, ROLES, is_finite
from vaultsync.language.pasted import own_words
from vaultsync.language.sentences import prose_spans
from vaultsync.privacy.chat_secrets import holds_secret, names_credential, shows_credential
from vaultsync.privacy.topics import PERSONAL, category_of, personal_topic
from vaultsync.statements.about_others import Subject, about_other, split_subject
from vaultsync.statements.about_owner import about_owner
from vaultsync.statements.assertions import (
    asserted,
    instruction_in,
    is_in_earnest,
    is_long_task,
    is_off_the_record,
)
from vaultsync.statements.canonical import canonical
from vaultsync.statements.phrases import as_name

MOST = 3
# These confidences are grades of evidence, not probabilities.
ASKED_TO_KEEP, _STATED, _UNOWNED, _INFERRED = 0.95, 0.9, 0.8, 0.7

_TAIL = re.compile(
    r"(?:,? (?:(?<!right )(?<!for )now|too|as well|btw|fyi|lol|haha|tho|though|actually|anyway|"
    r"please|thanks|again|"
    r"these days|nowadays|by the way|for (?:future )?reference|unfortunately|sadly|instead|myself|"
    r"a lot|so much|very much|at all|any ?more|just so you know|tbh|[:;]-?[)(DP]))++$",
    re.I,
)
_CONTRAST = re.compile(r"(?<!\bis)(?<!\bam)(?<!\bare)(?<!\bhave),? not (?!\w+ing\b).+$")
AGAIN = re.compile(r"\b(?:again|back (?:to|in|at|on|with))\b", re.I)
_UNSAID_I = re.compile(
    r"(?:just )?(?:been|am|got|moved|started|switched|live|work|allergic|born|grew|quit|"
    r"living|working|based|married|vegan|vegetarian|prefer)\b|\d\d (?:years old|y/?o)$",
    re.I,
)

_REQUEST = re.compile(
    r"(?P<polite>\b(?:can|could|will|would) you (?:please )?|\bI (?:want|need) you to )?"
    r"\b(?:remember|memori[sz]e|don['’]?t forget|make a note(?: of)?)"
    r"(?:(?: (?:this|that|the following))?(?: for (?:me|later))?(?: please| pls)?"
    r"(?:(?P<colon> ?:|(?<=this) [-–—])\s*|(?P<back>(?<!remember)(?<!forget)[.!?]*$))|"
    r" this[,.]? (?=\S)| that,? | (?=(?:I|I['’]?m|my|our)\b))",
    re.I,
)
# "Remember that bug we fixed" only reminds, whereas "remember that Tom has it" states a fact.
_RECALLS = re.compile(
    r"(?!(?:my|our|the|i|we|if|when)\b)(?:[a-z-]+ ){1,3}?(?:we|I|i|you|from|when|where|that)\b"
)
_NEXT_REQUEST = re.compile(rf"(?:[,;] | [-–—] )(?:and |so |also )?(?:{ASKING})", re.I)
_REFERS_BACK = re.compile(r"(?:he|she|it|they|his|her|their)\b", re.I)
# This is limited, since each fact is a commit.
_MOST_REQUESTS = 20


@dataclass(frozen=True)
class Statement:
    """A fact in a message. If it `holds_again`, it may bring back one that was superseded."""

    text: str
    category: str
    confidence: float
    holds_again: bool = False


@dataclass
class _Antecedent:
    """Who the last clause was about, for a clause that says "she" or leaves its subject out."""

    is_owner: bool = False
    subject: Subject | None = None


def extract(message: str) -> list[Statement]:
    """All that is asked to be remembered, and then the best of the rest, up to three in all."""
    requests, rest = requested(message)
    return requests + _best(rest)[: max(MOST - len(requests), 0)]


def requested(message: str) -> tuple[list[Statement], str]:
    """What the message asks to have remembered, and the rest of it."""
    texts, rest = _split_requests(message)
    if texts and is_off_the_record(message):
        return [], ""
    return [
        _requested_statement(text) for text in dict.fromkeys(texts) if not holds_secret(text)
    ], rest


def _requested_statement(text: str) -> Statement:
    # "I'm 34" is as personal as "Is 34 years old".
    guesses = [category_of(text), *(statement.category for statement in _best(text))]
    usual = "preference" if instruction_in(text) else guesses[0]
    category = next((guess for guess in guesses if guess in PERSONAL), usual)
    return Statement(_capitalised(text), category, ASKED_TO_KEEP, holds_again=True)


def _best(message: str) -> list[Statement]:
    """Returns the statements by confidence, with personal ones first, and else in their order."""
    by_wording: dict[str, Statement] = {}
    for statement in _statements(message):
        by_wording.setdefault(canonical(statement.text), statement)
    return sorted(
        by_wording.values(), key=lambda best: (-best.confidence, best.category not in PERSONAL)
    )


def _statements(message: str) -> Iterator[Statement]:
    antecedent = _Antecedent()
    for sentence in asserted(message):
        sentence_text = " ".join(clause.text for clause in sentence)
        is_ban = sentence_text.lower().startswith(("never ", "don't ")) and not re.search(
            r"\d|\bis\b", sentence_text
        )
        if (
            not sentence
            or shows_credential(sentence_text)
            or (names_credential(sentence_text) and not is_ban)
        ):
            antecedent = _Antecedent()
            continue
        antecedent.is_owner = False
        for clause in sentence:
            # In "they are loud and always make a mess", the second half is no order.
            shares_subject = clause.continues and clause is not sentence[0]
            may_be_order = not shares_subject or instruction_in(sentence[0].text)
            if may_be_order and (order := instruction_in(clause.text)):
                yield Statement(_capitalised(order), personal_topic(order) or "preference", _STATED)
                continue
            text, confidence = _read_clause(clause, antecedent)
            if text:
                text = _capitalised(text)
                holds_again = bool(AGAIN.search(clause.text))
                yield Statement(text, category_of(text), confidence, holds_again)


def _read_clause(clause: Clause, antecedent: _Antecedent) -> tuple[str | None, float]:
    text = _TAIL.sub("", _CONTRAST.sub("", clause.text))
    if re.search(r"\bany ?more$", clause.text):
        text = re.sub(r"^(I|we) don't ", r"\1 no longer ", text, flags=re.I)
    if role := re.match(r"as (an? .{3,40}?) I (?!\w+ed\b|was\b|had\b)", text, re.I):
        text = f"I am {role[1]}"
    first, _, rest = text.partition(" ")
    word = first.lower()
    if pair := re.match(r"(?:my (\w+ )?)?(\w+) and I (.+)", text, re.I):
        antecedent.is_owner, antecedent.subject = True, None
        if re.match(r"(?:are|have been|got) married", pair[3]) and (name := as_name(pair[2])):
            return f"is married to {name}", _STATED
        return about_owner(pair[3]), _UNOWNED
    if word in ("i", "we"):
        return _of_owner(rest, antecedent), _STATED if word == "i" else _UNOWNED
    if word in ("he", "she", "it", "they", "his", "her", "its", "their"):
        return _of_pronoun(word, rest, antecedent), _INFERRED
    carries_on = clause.continues and (is_finite(word) or word.endswith("ed") or word == "grew")
    if carries_on and antecedent.subject and not antecedent.is_owner:
        return about_other(antecedent.subject, text), _UNOWNED
    if carries_on and antecedent.is_owner:
        return _of_owner(text, antecedent), _STATED
    if not (split := split_subject(text)) or word in ("been", "just", "started", "moved"):
        if (_UNSAID_I.match(text) and not clause.continues) or (
            antecedent.is_owner and word == "grew"
        ):
            text = word + text[len(word) :]
            return _of_owner(text, antecedent) or about_owner(f"am {text}"), _INFERRED
        antecedent.is_owner = False
        return None, 0
    subject, predicate = split
    antecedent.is_owner, antecedent.subject = False, subject
    fact = about_other(subject, predicate)
    if subject.head == "name" and (bearer := split_subject(f"my {subject.text[:-7]} is")):
        antecedent.subject = bearer[0]
    elif not fact and re.search(r" (?:an?|my|the|his|her) (?:\w+ )?(\w+)$", predicate):
        # "My sister had a baby, his name is Theo": the pronoun could mean either.
        antecedent.subject = None
    return fact, _STATED if subject.owned else _UNOWNED


def _of_owner(predicate: str, antecedent: _Antecedent) -> str | None:
    fact = about_owner(predicate)
    # In "I like the peace and love theme", what follows "and" is more of the object.
    antecedent.is_owner = bool(fact) or not re.search(r"\b(?:the|an?|you) ", predicate)
    antecedent.subject = None
    newcomer = re.match(r"(?:has|adopted) an? (?:\w+ )?(\w+)$", fact or "")
    if newcomer and (newcomer[1] in ROLES or newcomer[1] in PETS):
        antecedent.subject = Subject(newcomer[1], newcomer[1], True)
    return fact


def _of_pronoun(pronoun: str, rest: str, antecedent: _Antecedent) -> str | None:
    subject = antecedent.subject
    antecedent.is_owner = False
    if not subject or (pronoun in ("it", "its")) == subject.is_person:
        antecedent.subject = None
        return None
    if pronoun in ("he", "she", "it", "they"):
        fact = about_other(subject, rest)
        return fact if fact and fact.startswith(subject.text) else None
    split = split_subject(f"my {subject.text}'s {rest}")
    return about_other(*split) if split else None


def _capitalised(text: str) -> str:
    first = text.partition(" ")[0]
    is_plain_word = first.islower() and not re.search(r"[./_]", first)
    return text[0].upper() + text[1:] if is_plain_word else text


def _split_requests(message: str) -> tuple[list[str], str]:
    """Returns the texts that the sender asks to have remembered, and the message without them."""
    if not _REQUEST.search(message.replace("\n", ": ")):
        return [], message
    spans, own = prose_spans(message), _letters(own_words(message))
    is_task = is_long_task(message)
    texts, rest, read_to = [], [], 0
    hits = ((at, hit) for at, span in enumerate(spans) if (hit := _REQUEST.search(message, *span)))
    for at, request in islice(hits, _MOST_REQUESTS):
        start, end = spans[at]
        if start < read_to or (is_task and at and not request["colon"]):
            continue
        before = message[start : request.start()]
        if request["back"] is not None:
            content = (
                (start, request.start()) if lead_in(before) != before else spans[max(at - 1, 0)]
            )
            if content[0] >= request.start() or (
                request[0].endswith("?") and not request["polite"]
            ):
                continue
            cut = content[0], end
        else:
            content = request.end(), _end_of_request(message, request, spans[at : at + 50])
            cut = request.start(), content[1]
        text = " ".join(message[slice(*content)].split()).strip(" ,;.!-–—")
        opener = re.split(r"[,;:] | [-–—] ", before)[-1]
        if (
            lead_in(opener) == opener
            and cut[0] >= read_to
            and _states_something(text, request)
            and _letters(before + request[0]) in own
            and is_in_earnest(message[: cut[0]], message[cut[1] : cut[1] + 40])
        ):
            texts.append(text.rstrip("?"))
            rest.append(message[read_to : cut[0]])
            read_to = cut[1]
    return texts, "\n".join([*rest, message[read_to:]])


def _end_of_request(message: str, request: re.Match[str], spans: list[tuple[int, int]]) -> int:
    """A request runs on over the sentences that belong to it, up to a question or an order."""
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


def _states_something(text: str, request: re.Match[str]) -> bool:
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
