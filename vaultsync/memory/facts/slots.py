"""What has one value at a time: a home, a dentist or a birthday, but not a daughter."""

from vaultsync.language.english import PETS, ROLES, SOLE_ROLES, word_set

_NAMED = word_set("name word")
_PLACES = _NAMED | word_set("country province")
_WHEN = word_set("date day time number")
_FIGURES = word_set("date time number mail")
ANY = _PLACES | _WHEN | _FIGURES

_VERBS = {
    "live in": ("live in|based in|reside in|move to|moved to|relocated to|living in", _PLACES),
    "live at": ("live at", word_set("number")),
    "work at": ("work at|work for|working at|working for|employed by|employed at|joined", _NAMED),
    "work as": ("work as|working as", _NAMED),
    "report to": ("report to", _NAMED),
    "married to": ("married to", _NAMED),
    "deploy from": ("deploy from|deployed from", word_set("word")),
    "written in": ("written in|rewritten in", _NAMED),
    "hosted on": ("hosted on|hosted at", _NAMED),
    "maintained by": ("maintained by|led by|owned by|managed by", word_set("name")),
    "born": ("born", _PLACES | _WHEN),
    "name": ("called|named|goe by|go by|call me", _NAMED),
    "port": ("listen on port|run on port|listen on|on port", word_set("number")),
    "due": ("due", _WHEN),
    "drive": ("drive", word_set("name")),
    **{
        verb: (verb, _FIGURES)
        for verb in "cost|weigh|earn|expire|renew|start|end|open|close|run at|wake up".split("|")
    },
}
VERBS = {
    tuple(phrase.split()): (slot, kinds)
    for slot, (phrases, kinds) in _VERBS.items()
    for phrase in phrases.split("|")
}
"""Phrases, with no final s on the verb, and their slot and the kinds of value that fill it."""

CHOSEN = word_set("favourite default preferred main primary current")
_CHOICES = word_set("""
    name surname nickname username handle hostname timezone zone editor shell browser os distro
    branch employer bank title pronouns theme database domain provider isp address postcode type
""")
_MODELS = word_set("car laptop phone router printer bike desktop gym school")
_MEASURES = word_set("""
    birthday anniversary deadline age height weight size salary rent mortgage budget rate number
    email port ip version limit balance income code plate payday day dose price id mobile timeout
""")
SITED = word_set(
    "server office datacenter datacentre house home flat cabin shop studio company school"
)
"""Things that stay where they are, unlike people."""
_MANY = (
    (frozenset(ROLES.values()) - SOLE_ROLES)
    | PETS
    | word_set(
        "meeting appointment call flight train bus class lesson exam interview party trip he"
    )
    | word_set("she it they this that there")
)
SAME_AS = {
    **{word: role for word, role in ROLES.items() if role in ("mother", "father", "manager")},
    "favorite": "favourite",
    "fav": "favourite",
    "color": "colour",
    "bday": "birthday",
}
OPPOSITES = {
    word: group
    for group in (
        "dark light|tabs spaces|metric imperial|celsius fahrenheit|window aisle|short long|"
        "formal informal casual|british american|vegan vegetarian pescatarian|"
        "left-handed right-handed|single married divorced|enabled disabled|12-hour 24-hour"
    ).split("|")
    for word in group.split()
}


def kinds_for(subject: list[str]) -> frozenset[str]:
    """The kinds of value of which "SUBJECT is ..." can have only one."""
    head = subject[-1] if subject else ""
    if head in SOLE_ROLES:
        return word_set("name number")
    if head in _CHOICES or not CHOSEN.isdisjoint(subject):
        return ANY
    if head in _MEASURES:
        return _WHEN | _FIGURES
    return word_set("name number") if head in _MODELS else word_set("time number")


def may_be_several(subject: list[str]) -> bool:
    """Might two facts about "sister" or "the meeting" be about different ones?"""
    return (
        bool(subject)
        and any(
            ROLES.get(word, word) in _MANY for word in (subject[0].removesuffix("'s"), subject[-1])
        )
        and not (len(subject) > 1 and subject[0] in ROLES and subject[1] not in _MEASURES)
    )
