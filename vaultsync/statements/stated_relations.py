"""The relations that a fact states, named as the graph names them."""

import re
from dataclasses import dataclass

from vaultsync.clock import MONTHS, WEEKDAYS
from vaultsync.language.english import PEOPLES, PETS, ROLES, TITLES, word_set

_LINK = re.compile(r"\[\[(?:[^\[\]|]*+\||(?:[^\[\]|/]*+/)*+)([^\[\]|#]*+)[^\[\]]*+\]\]")
_LAST_TAGS = re.compile(r"(?<!\bis)(?<!\bin)(?<!\bto)(?<!\bon)(?: #[^\W\d][\w/-]*+)++$")
_TOKEN = re.compile(r"'s\b|\w(?:[\w+#&-]|\.(?=\w)|'(?!s\b)(?=\w))*+\.?|[,;(]")
_NO_NAMES = (
    PEOPLES
    | {*WEEKDAYS, *(f"{day}s" for day in WEEKDAYS), *MONTHS} - {"april", "may", "june"}
    | word_set("i i'm my our the a an he she they it we this that is are not ooo ok tbd afk adhd")
)
_PARTICLES = word_set("de da do dos del della di van von der den bin al la le")
_NOT_SO = word_set("not no never isn't aren't doesn't don't was were used former formerly if")
_FILLERS = word_set("my our the a an now also still new best older younger little big oldest twin")
_VERBS = {
    "work at": "works at",
    "work for": "works at",
    "work on": "works on",
    "working on": "works on",
    "report to": "reports to",
    "married to": "spouse",
    "engaged to": "partner",
    "depend on": "depends on",
    "work with": "colleague",
}
_KINDS = {"works at": "organisation", "works on": "project", "depends on": "project", "pet": "pet"}
LONGEST = 600
"""A longer text is prose and not one claim."""


@dataclass(frozen=True)
class StatedRelation:
    """`subject`'s `relation` is `name`. A subject of None is the owner."""

    subject: str | None
    relation: str
    name: str

    @property
    def kind(self) -> str:
        """What `name` is: "person", "organisation", "project" or "pet"."""
        return _KINDS.get(self.relation, "person")


def unmarked(text: str) -> str:
    """A fact as it reads: links as their labels, and no emphasis or closing tags."""
    text = " ".join(_LINK.sub(r"\1", text).replace("’", "'").replace("**", "").split())
    return _LAST_TAGS.sub("", text)


def is_name(word: str) -> bool:
    """Could this word, as it is spelt, be part of a name?"""
    lower = word.lower().rstrip(".")
    return lower in TITLES - {"doctor", "professor", "miss"} or (
        word[:1].isalpha() and not word.islower() and lower not in _NO_NAMES
    )


def relations_in(text: str) -> list[StatedRelation]:
    """Finds that the owner's daughter is Ines in "Daughter is Ines" or "Ines is my daughter"."""
    if len(text) > LONGEST:
        return []
    shape, values = _shape(_TOKEN.findall(unmarked(text)))
    relations: list[StatedRelation] = []
    for pattern in _PATTERNS:
        if not (match := pattern.search(shape)):
            continue
        subject = values[match.start("s")] if match.groupdict().get("s") else None
        relation = values[match.start("r")]
        names = [values[at] for at in range(*match.span("n")) if shape[at] == "N"]
        relations += [StatedRelation(subject, relation, name) for name in names if name != subject]
    return list(dict.fromkeys(relations))


# One letter a word: N name, R role, V linking verb, = is, c called, h has, p 's, & and, x other.
_NAMES = r"(?P<n>N(?:[,&]{1,2}N)*+)"
_PATTERNS = [
    re.compile(pattern)
    for pattern in (
        rf"^(?:(?P<s>N)p)?(?P<r>R)(?:p?c)?[=p]c?{_NAMES}(?!p|R)",
        r"^(?:(?P<s>N)p)?(?P<r>R),?(?P<n>N)",
        rf"^{_NAMES}=(?P<s>N)p(?P<r>R)(?![pR])",
        rf"^{_NAMES}=m(?P<r>R)(?![pR])",
        r"^(?P<n>N)=(?P<r>R)o(?P<s>N)",
        rf"^(?P<s>N)?hx?(?P<r>R),?c?{_NAMES}",
        r"^(?:R,?)?(?P<s>N),?=?(?P<r>V)(?P<n>N)(?!p)",
        r"^=?(?P<r>V)(?P<n>N)(?!p)",
    )
]
_LETTERS = {
    **dict.fromkeys(("is", "are", "am", "i'm"), "="),
    **dict.fromkeys(("called", "named", "name", "names"), "c"),
    "has": "h",
    "have": "h",
    "'s": "p",
    "and": "&",
    ",": ",",
    "(": ",",
    "of": "o",
}


def _shape(tokens: list[str]) -> tuple[str, list[str]]:
    """A letter for each name, role or other word, and the value that goes with each letter."""
    shape, values = "", list[str]()
    lowered = [token.lower().rstrip(".") for token in tokens]
    for at, (token, word) in enumerate(zip(tokens, lowered, strict=True)):
        after = lowered[at + 1] if at + 1 < len(tokens) else ""
        before = lowered[at - 1] if at else ""
        verb = _VERBS.get(f"{word.removesuffix('s')} {after}")
        value = token if word in TITLES or len(word) == 1 else token.rstrip(".")
        if word in _NOT_SO:
            letter = "!"
        elif word in ("my", "our") and shape.endswith("="):
            letter = "m"
        elif word in ("a", "an") and shape.endswith("R="):
            letter = "x"
        elif (
            word in _FILLERS
            or (word == "i" and not at)
            or (word in ROLES and after in ROLES and not shape)
            or f"{before.removesuffix('s')} {word}" in _VERBS
        ):
            continue
        elif verb:
            letter, value = "V", verb
        elif (word in ROLES or word in PETS) and (token.islower() or shape[-1:] in ("", "p")):
            letter, value = "R", ROLES.get(word, "pet")
        elif word in _LETTERS:
            letter = _LETTERS[word]
        elif (
            is_name(token) or before in TITLES or _joins_name(shape, word, tokens[at + 1 : at + 3])
        ):
            if shape.endswith("N"):
                values[-1] += f" {value}"
                continue
            letter = "N"
        else:
            letter = "x"
        shape += letter
        values.append(value)
    return shape, values


def _joins_name(shape: str, word: str, following: list[str]) -> bool:
    return shape.endswith("N") and word in _PARTICLES and any(map(is_name, following))
