"""Completes a message that leans on the ones before it, as "and where does she live?" does."""

import datetime
import re
from collections.abc import Iterator, Sequence

from vaultsync.index.catalog import Catalog
from vaultsync.index.query import Query, parse_query
from vaultsync.memory.recall.window import ASSISTANT, Message

_PERSON = re.compile(r"\b(?:she|he|her|hers|him|his)\b", re.I)
_THING = re.compile(r"\b(?:it|its|there|that|those)\b", re.I)
_EITHER = re.compile(r"\b(?:they|them|their)\b|^\W*(?:and|also|what else|since when)\b", re.I)
_SAME_OF_ANOTHER = re.compile(r"^\W*(?:and|(?:and )?(?:what|how) about)\b", re.I)
_ASKS = re.compile(
    r"\?|^\W*(?:(?:and|so|but|ok|okay)\W+)?(?:wh(?:at|o|ere|en|ich|y)|how|tell|remind|does|did)\b",
    re.I,
)
# With no telling word, "when was that?" still asks for something. "Is that so?" does not.
_WANTS = re.compile(
    r"\b(?:wh(?:at|o|ere|en|ich|y)|how (?:much|many|long|old|often)|tell|remind)\b", re.I
)
_LONGEST_WORDS = 25
_BORROWED_WORDS = 2


def followed(
    catalog: Catalog, query: Query, earlier: Sequence[Message], today: datetime.date
) -> Query:
    text = query.text
    if not earlier or len(query.words) > _LONGEST_WORDS:
        return query
    says = [term for term in query.terms if term.is_informative]
    if named := catalog.roster.named_in(text):
        # "And Tom?" asks of Tom what was just asked of someone else.
        names = {word for said in named.values() for word in said}
        is_only_a_name = _SAME_OF_ANOTHER.search(text) and all(t.word in names for t in says)
        asked = next(_exchanges(earlier))[0]
        added = _topic(catalog, asked, today) if is_only_a_name else []
    elif _leans(text, bool(says)):
        added = _referent(catalog, text, earlier, today)
    else:
        added = []
    return parse_query(" ".join([text, *added]), today) if added else query


def _leans(text: str, says_something: bool) -> bool:
    if _PERSON.search(text):
        return says_something or bool(_ASKS.search(text))
    return bool(_ASKS.search(text) and (says_something or _WANTS.search(text)))


def _referent(
    catalog: Catalog, text: str, earlier: Sequence[Message], today: datetime.date
) -> list[str]:
    person, thing = bool(_PERSON.search(text)), bool(_THING.search(text))
    if not (person or thing or _EITHER.search(text)):
        return []
    for exchange in _exchanges(earlier):
        for message in exchange:
            for entity in catalog.roster.named_in(message.text):
                if (entity.type == "person") == person or not (person or thing):
                    return [entity.name]
        # An exchange that leans on an earlier one itself has no subject of its own.
        leans = (_PERSON if person else _THING).search(exchange[0].text)
        if not leans and (topic := _topic(catalog, exchange[0], today)):
            return topic
    return []


def _exchanges(earlier: Sequence[Message]) -> Iterator[list[Message]]:
    """The newest first; within one, the question before its answer."""
    exchange: list[Message] = []
    for message in reversed(earlier):
        exchange.insert(0, message)
        if message.speaker != ASSISTANT:
            yield exchange
            exchange = []
    if exchange:
        yield exchange


def _topic(catalog: Catalog, message: Message, today: datetime.date) -> list[str]:
    """Its rarest words that are no entity's name."""
    names = {word for said in catalog.roster.named_in(message.text).values() for word in said}
    terms = parse_query(message.text, today).terms
    telling = [t.word for t in terms if t.is_informative and t.word and t.word not in names]
    return telling[:_BORROWED_WORDS]
