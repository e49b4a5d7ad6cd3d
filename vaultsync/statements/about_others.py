"""Facts about the owner's people, things and projects: "Dentist is Dr. Lin", "Atlas uses Go"."""

import re
from dataclasses import dataclass

from vaultsync.clock import MONTHS
from vaultsync.language.english import (
    AUXILIARIES,
    PETS,
    PREPOSITIONS,
    ROLES,
    WORKINGS,
    base_of,
    is_finite,
    word_set,
)
from vaultsync.statements.about_owner import about_owner
from vaultsync.statements.claim_values import value_of
from vaultsync.statements.phrases import (
    AGE,
    BELONGINGS,
    HABITUAL,
    TRAITS,
    as_name,
    head_of,
    is_identity,
    is_specific,
    stands_alone,
)

ATTRIBUTES = word_set("""
    name surname nickname username handle pronouns birthday bday anniversary address postcode email
    number timezone zone size height weight age type salary rent mortgage budget income rate title
    job role employer bank editor shell browser os distro ide stack language hometown major hobby
    hobbies diet religion nationality deadline goal team gym school university provider isp plate
    day hours commute theme framework manager pharmacy insurance allergies medication sport payday
""")
FIXTURES = (BELONGINGS - PETS) | word_set("""
    database db repo repository branch ci pipeline cluster backend frontend api service services
    app site website domain host hostname ip port wifi network ssid vpn proxy backup backups staging
    production prod project product office standup stand-up retro sprint sprints boiler thermostat
    keyboard monitor tv machine box vps pi vault notes docs config dotfiles logs wiki lease key
    contract passport workstation setup environment registry bucket bins recycling codebase home
    wedding team dashboard calendar photos meter stopcock
""")
FLEETING = word_set("""
    guess question point problem issue concern bad mistake answer understanding idea thought plan
    code function test tests build query error output input result script file flight train bus
    order package meeting appointment call battery head brain life mood heart mind dream wish
    turn response reply message request bet feeling hunch reservation score total
""")
_WORLD = word_set("""
    python java javascript typescript rust go react linux windows git docker kubernetes postgres
    google apple amazon microsoft openai chatgpt claude god people everyone everybody nobody someone
    life love time nature music art family there here this that these those one some most many all
    each every nothing something everything what who today tomorrow yesterday you your sometimes
""")
_HINGES = word_set("now also still just always never usually only no really recently currently")
_PAST = word_set(
    "moved got died passed went grew graduated retired started joined left changed quit"
)

_BUILT = re.compile(
    r"(?:written|built|hosted|deployed|stored|kept|located|based|backed up|managed|maintained|"
    r"owned|installed|registered|insured|licensed|pinned|run|led|served) "
    r"(?:in|on|with|at|by|to|from|under|using) |(?:called|named) "
)
_TROUBLE = re.compile(
    r"\b(?:down|broken|dead|slow|slowly|failing|late|stuck|full|out|off|errors?|fine|offline|too|"
    r"again|hot|crash\w*|missing|acting|not working|[45]0\d|forever|longer)\b|%"
)
_WORK_NOUNS = FIXTURES | word_set("tool library package cli client customer vendor codename bot")
_ANYONES = word_set("deadline day rent budget number")
"""Attributes that are the owner's even without "my"."""
_ADVERB = re.compile(r"^(?:(?:now|also|still|actually|really|just|currently|recently) )+")


@dataclass(frozen=True)
class Subject:
    """What a clause is about. `text` names it in a fact. It is `owned` after "my" or "our"."""

    text: str
    head: str
    owned: bool
    name: str = ""

    @property
    def is_person(self) -> bool:
        return self.head in ROLES or self.head in PETS


def about_other(subject: Subject, predicate: str) -> str | None:
    """The fact in "SUBJECT PREDICATE", if there is one."""
    predicate = _ADVERB.sub("", predicate)
    verb, _, rest = predicate.partition(" ")
    rest = _ADVERB.sub("", rest)
    change = re.match(r"(?:has )?(?:went (?:up|down)|gone up|changed|moved) to (.+)", predicate)
    if change and subject.head in ATTRIBUTES | (FIXTURES if change[1][0].isdigit() else set()):
        verb, rest = "is", change[1]
    if verb.lower() in ("is", "are"):
        fact = _state_fact(subject, verb.lower(), rest)
    else:
        statement = _action_fact(subject, predicate)
        fact = f"{subject.text} {statement}" if statement else None
    if fact and stands_alone(fact):
        return fact
    if subject.name and subject.is_person:
        return f"{subject.text.removesuffix(subject.name)}is {subject.name}"
    return None


def _state_fact(subject: Subject, verb: str, rest: str) -> str | None:
    """The fact in "SUBJECT is REST", if there is one."""
    statement = f"{subject.text} {verb} {rest}"
    if not rest or subject.head in FLEETING:
        return None
    if subject.name and (role := re.match(r"(?:my|our) (?:new )?(.+)", rest)):
        if head_of(role[1]) in ROLES or head_of(role[1]) in PETS:
            return f"{role[1]} {verb} {subject.name}"
        return statement if head_of(role[1]) in _WORK_NOUNS or is_identity(f"a {role[1]}") else None
    if subject.head in ("name", "names") and (name := as_name(rest, expected=subject.owned)):
        bearer = re.sub(r"'?s? names?$", "", subject.text)
        if bearer.lower().rpartition(" ")[2] in ROLES.keys() | PETS:
            return f"{bearer} {verb} {name}"
        return f"{subject.text} {verb} {name}"
    if subject.is_person and subject.owned:
        called = re.sub(r"^(?:called|named) ", "", rest)
        who, place = re.split(r"(?= at | in | from |$)", called, maxsplit=1)
        if who and (name := as_name(who, expected=called != rest)):
            return f"{subject.text} {verb} {name}{place}"
        is_breed = subject.head in PETS and re.match(
            r"an? (?!bit|little|good|mess|pain|menace)", rest
        )
        ages = all(map(AGE.match, re.split(r", | and ", rest)))
        return statement if is_breed or ages or _describes_person(rest) else None
    if _BUILT.match(rest) and (subject.owned or subject.name or subject.head in FIXTURES):
        return statement
    if subject.name:
        is_trait = rest.lower() in TRAITS or rest.startswith(("allergic", "in charge", "head of"))
        holds_post = is_identity(rest) and (head_of(rest) in ROLES or " at " in rest)
        is_project = head_of(rest) in _WORK_NOUNS and rest.startswith(("a ", "an "))
        is_due = rest.startswith("due ") and is_specific(rest)
        return (
            statement
            if is_trait or holds_post or is_due or (is_project and " our " in rest)
            else None
        )
    if _TROUBLE.search(rest):
        return None
    return statement if _is_value_of(subject, rest) else None


def _describes_person(rest: str) -> bool:
    return is_identity(rest) or bool(re.match(r"(?:studying|learning|living in|turning \d)", rest))


def _is_value_of(subject: Subject, rest: str) -> bool:
    """Is `rest` a value for this thing or attribute, and not a remark on it?"""
    tokens = rest.split()
    if not {"favourite", "favorite", "fav", "preferred", "usual", "go-to"}.isdisjoint(
        subject.text.lower().split()
    ):
        return subject.owned and subject.head not in ("part", "bit", "favourite", "favorite")
    if tokens[0].endswith("ing") and tokens[0].islower() and tokens[0] != "running":
        return subject.head in ("hobby", "hobbies")
    is_exact = is_specific(rest) or not set(MONTHS).isdisjoint(tokens)
    if subject.head in ATTRIBUTES:
        if not subject.owned and subject.head not in _ANYONES:
            return is_exact and " " in subject.text and " of " not in subject.text
        is_word = len(tokens) <= 2 and value_of(tokens).kind != "description"
        return is_exact or (subject.owned and is_word) or is_identity(rest)
    if subject.head in FIXTURES:
        is_kind = tokens[0] in ("a", "an") and head_of(rest) in _WORK_NOUNS
        is_placed = tokens[0] in ("in", "under", "behind") and subject.head in ("key", "passport")
        is_model = len(tokens) <= 2 or (tokens[0] in ("a", "an") and len(tokens) <= 4)
        is_rare = subject.owned and is_model and any(map(as_name, tokens[-2:]))
        return bool(is_exact or is_kind or is_placed or is_rare or HABITUAL.search(rest))
    return subject.owned and tokens[0] not in PREPOSITIONS and value_of(tokens).kind == "name"


def _action_fact(subject: Subject, predicate: str) -> str | None:
    """The predicate as a fact words it, if it tells of something that lasts."""
    adverb, verb, rest = "", *predicate.partition(" ")[::2]
    if verb in ("always", "never", "usually", "only", "doesn't", "don't") or predicate.startswith(
        "no longer "
    ):
        adverb = "no longer " if verb == "no" else f"{verb} "
        verb, _, rest = predicate.removeprefix(adverb).partition(" ")
    base = base_of(verb) if is_finite(verb) else ""
    is_someone = (subject.is_person and subject.owned) or bool(subject.name)
    if subject.name and not subject.is_person and base == verb and not adverb:
        return None
    if subject.name and not subject.owned and re.match(r"\w+ [$€£]?\d", predicate):
        # "Sarah has 3 cats" opens a sum more often than it reports on a friend.
        return None
    if is_someone:
        if not subject.is_person and re.match(r"died|passed|was |grew|studied|founded", predicate):
            return None
        if re.match(
            r"(?:died|passed away|was born|turns \d+ (?:on|in)|(?:has )?moved to [A-Z])", predicate
        ):
            return re.sub(r"^has | (?:last \w+|\w+ \w+ ago|recently|yesterday)$", "", predicate)
        as_owner = f"{adverb.replace('doesn', 'don')}{base or verb} {rest}".strip()
        if (fact := about_owner(as_owner)) and (subject.is_person or base not in ("make", "keep")):
            return predicate if base else fact.replace("their", "my")
        if base in ("own", "handle", "lead", "manage") and rest:
            return predicate
    is_ours = subject.owned or subject.name or subject.head in FIXTURES or verb == "deploys"
    if not is_ours or subject.is_person or subject.head in FLEETING or _TROUBLE.search(rest):
        return None
    if base == "have":
        return predicate if re.search(r"\d ?[GT]B", rest, re.I) and not subject.name else None
    is_setting = base in ("use", "deploy", "depend") or is_specific(rest) or HABITUAL.search(rest)
    return predicate if base in WORKINGS and rest and is_setting else None


def split_subject(clause: str) -> tuple[Subject, str] | None:
    """The subject, and the rest of the clause from its verb on."""
    tokens = re.sub(r"^all (?:of )?(?=my|our|the)", "", clause, flags=re.I).split()
    opener = tokens[0].lower()
    owned = opener in ("my", "our")
    tokens = tokens[owned or opener == "the" :]
    starts = [at for at in range(1, min(len(tokens), 7)) if _starts_predicate(tokens, at)]
    # In "work laptop is ..." and "daily backup runs ...", a noun looks like a verb.
    sure = [at for at in starts if tokens[at].lower() in AUXILIARIES and at <= starts[0] + 2]
    if not starts:
        whole = _subject(tokens[:2], owned) if owned and len(tokens) > 1 else None
        return (whole, "") if whole and whole.name and tokens[1].istitle() else None
    at = sure[0] if sure and tokens[starts[0]] not in _HINGES else starts[0]
    subject = _subject(tokens[:at], owned, is_bare=opener != "the" and not owned)
    return (subject, " ".join(tokens[at:])) if subject else None


def _starts_predicate(tokens: list[str], at: int) -> bool:
    word = tokens[at]
    if word.lower() in AUXILIARIES - {"may"} or word in _PAST or word in _HINGES:
        return True
    is_plural = tokens[at - 1].endswith(("s", "children")) and not tokens[at - 1].endswith("'s")
    if is_plural and tokens[at - 1].lower() in ROLES and is_finite(word):
        return True
    if tokens[at - 1].endswith("'s") or not word.islower():
        return False
    return is_finite(word) and (word.endswith("s") or (is_plural and word not in ("love", "like")))


def _subject(tokens: list[str], owned: bool, is_bare: bool = False) -> Subject | None:
    lowered = [token.lower() for token in tokens]
    text = " ".join(tokens)
    if (lowered[0] in _WORLD and is_bare) or not stands_alone(text) or "," in text:
        return None
    role = next((at for at, word in enumerate(lowered[:3]) if word in ROLES or word in PETS), None)
    is_named = role is not None and not text.endswith("'s") and "'s " not in text
    if role is not None and is_named and (name := as_name(" ".join(tokens[role + 1 :]))):
        return Subject(f"{' '.join(tokens[: role + 1])} {name}", lowered[role], True, name)
    head = head_of(text)
    if head in ("number", "id") and lowered[0] in FLEETING | {"ticket", "tracking", "booking"}:
        return None
    if is_bare and head not in ROLES and head not in FIXTURES and head not in ATTRIBUTES:
        name = as_name(text) if not text.endswith(("ing", "ly")) else None
        return Subject(name, "", False, name) if name else Subject(text, head, False)
    is_kin = head in ROLES and (is_bare or head == "kids")
    return Subject(text, head, owned or is_kin or lowered[0].endswith("'s"))
