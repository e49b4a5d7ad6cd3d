"""Finds who or what a clause is about, when that is not the owner."""

import re
from dataclasses import dataclass

from vaultsync.language.english import AUXILIARIES, PETS, ROLES, is_finite, word_set
from vaultsync.memory.facts.extraction.lasting import BELONGINGS, head_of, stands_alone
from vaultsync.memory.facts.extraction.names import as_name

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


@dataclass(frozen=True)
class Subject:
    """`text` is how a fact names it. `owned`: introduced by "my" or "our"."""

    text: str
    head: str
    owned: bool
    name: str = ""

    @property
    def is_person(self) -> bool:
        return self.head in ROLES or self.head in PETS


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
    role = next((at for at, it in enumerate(lowered[:3]) if it in ROLES or it in PETS), None)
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
