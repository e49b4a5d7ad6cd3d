"""Facts in what follows "I" or "we". They are worded without a subject: "Lives in Porto"."""

import re

from vaultsync.clock import WEEKDAYS
from vaultsync.language.english import (
    AUXILIARIES,
    HABITS,
    TASTES,
    WORKINGS,
    base_of,
    third_person,
    word_set,
)
from vaultsync.privacy.topics import category_of
from vaultsync.statements.phrases import (
    AGE,
    BELONGINGS,
    HABITUAL,
    as_name,
    head_of,
    is_condition,
    is_given_name,
    is_identity,
    is_possession,
    is_specific,
    stands_alone,
)

_FILLER = re.compile(
    r"\b(?:really|actually|just|also|still|currently|(?<!right )(?<!for )now|absolutely|totally|"
    r"definitely|honestly|"
    r"finally|recently|officially|literally|kinda|kind of|do(?= (?:have|like|love|eat|live|work))) "
)
_MANNER = re.compile(
    r"(don't |never |no longer )?((?:usually|always|often|mostly|mainly|only|"
    r"normally|generally|typically|rarely|much|all|both|strongly|tend to) )?(\S+) ?(.*)"
)
_WHEN = re.compile(
    r",? (?:(?:last|this|earlier this) (?:week|month|year|summer|spring|autumn|fall|winter|"
    r"weekend)|"
    r"(?:about |a )?\w+ \w+ ago|a while (?:back|ago)|yesterday|today|recently|"
    rf"(?:on|last) (?:{'|'.join(WEEKDAYS)}))\b",
    re.I,
)
_FOR_LONG = re.compile(
    r" (?:for (?:\w+ ){0,3}(?:years?|months|decades?|ages|while)|since \w+)(?: now)?$"
)
_EVENT = re.compile(
    r"(?:was born|grew up|was raised|(?:graduated|majored) (?:from|in|with)|was diagnosed|retired|"
    r"studied (?!hard|for|all|a |the|so)(?=\w)|got diagnosed|"
    r"got (?:married|engaged|divorced|promoted)|married|founded|co-?founded|emigrated|used to "
    r"(?:live|work|smoke|teach)|(?:quit|stopped|gave up) (?:smoking|drinking|vaping|eating|using|"
    r"taking|alcohol|coffee|caffeine|meat|sugar|my job)|(?:switched|migrated) (?:from|to|over))\b"
)
_NAMED_EVENT = re.compile(
    r"(?:worked (?:at|for|as)|lived in|served in) (?:the )?[A-Z]|(?:left|quit) [A-Z]\w+(?:$| in )"
)
_ACQUIRED = re.compile(
    r"(bought|adopted|got|sold|(?:started|opened)(?= an? )) ((?:an?|my|our|two|the) .+)"
)
_NEW_JOB = re.compile(
    r"(?:(?:started|got|took|accepted|landed) (?:a (?:new )?(?:job|role|position) |work(?:ing)? )|"
    r"started (?!at [a-z\d]))((?:at|as) .+)|joined ([A-Z]\S*(?: [A-Z]\S*)*(?: as .+)?)$"
)
_PURSUIT = re.compile(
    r"(?:learning|studying|training for|majoring in|saving (?:up )?for|expecting (?=a baby)|"
    r"doing (?:an?|my) (?:phd|master|mba|degree|apprenticeship|residency)|writing (?:a|my) "
    r"(?:novel|book|thesis|dissertation))(?! (?:a lot|so|more|from|about|to be|for (?:a|my|"
    r"the)))(?=.)",
    re.I,
)
_PROJECT = re.compile(
    r"(?:working on|building|developing) (?:[A-Z]\S*(?:$|,)|an? .*\b(?:called|named|app)\b)"
)
_NEEDS = {
    "live": r"(?:in|at|on|near|with|alone|outside|by|just|next|abroad)\b(?! (?:fear|hope|a world))",
    "work": r"(?:at|for|as|in|from|with|on|remote\w*|part|full|nights|shifts|\d|four|three)",
    "go": r"(?:by |to .*(?:school|primary|high|uni\w*|college|academy|church|nursery|[A-Z]))",
    "report": "to ",
    "suffer": "from ",
    "bank": "(?:with|at) ",
    "make": r"(?:about |around )?(?:[$€£]\d|\d+k|\d+,?\d{3})",
    "wake": r"(?:up )?(?:at|around) ",
    "sleep": r"(?:about |around |with a )?\d",
    "keep": r"(?:kosher|halal|bees|chickens|(?:all )?(?:my|our) .+ (?:in|on|at|under) )",
    "run": r"(?:an? |my own |the \w+ (?:team|club|group)|\w*[A-Z]|marathons|.* on (?:an?|my|our) )",
    "follow": r"an? .*diet|[A-Z]\D+$",
    "support": r"[A-Z]\D+$",
    "share": "custody ",
    "pay": r".*\d.*(?:month|week|year|rent|mortgage)",
    "own": "(?!up )",
    "owe": r".*\d",
    "charge": r".*\d",
}
_NEEDS_HABIT = word_set("cook bake train practise practice sleep celebrate track store sell grow")
# "Married the two tables" and "Uses the app" need the conversation to be understood.
_PARTICULAR = re.compile(
    r"(?:is |doesn't )?(?!(?:is|leads|manages|runs|owns|maintains|coaches|takes|prefers) )"
    r"\w+ (?:to |into )?the (?!piano|guitar|drums|violin|metric)[a-z]"
)
_BARE = word_set("smoke drink drive vape freelance meditate cook swim")
_OF_THE_MOMENT = word_set("""
    idea ideas option version answer suggestion sound look way plan approach point draft vibe
    thought feeling energy enthusiasm attitude life everyone help
""")


def about_owner(predicate: str) -> str | None:
    """The fact in "I PREDICATE", if there is one."""
    predicate = _FILLER.sub("", predicate)
    fact = _event(_WHEN.sub("", predicate)) or _state(predicate)
    if (
        not fact
        or not stands_alone(fact)
        or (_PARTICULAR.match(fact) and not HABITUAL.search(fact))
    ):
        return None
    fact = re.sub(r"\bme\b", "them", fact)
    return re.sub(r"\b[Mm]y\b|\bour\b", "their", fact).replace("myself", "themself")


def _event(predicate: str) -> str | None:
    """A past event that leaves things changed."""
    predicate = re.sub(r"^have (?!lived|worked)(?=\w+ed\b|quit|bought)", "", predicate)
    if move := re.match(r"(?:moved|relocated) (?:back |house )?(?:from .+? )?to (.+)", predicate):
        place = re.sub(r" (?:in \w+|from .+|for .+|with .+)$", "", move[1])
        if re.match(r"the (?![A-Z])|an? |my |another |\w+ \d{1,2}$", place):
            return None
        if category_of(place) in ("environment", "project"):
            return f"switched to {place}"
        return (
            f"lives {'at' if place[0].isdigit() else 'in'} {as_name(place, expected=True) or place}"
        )
    if job := _NEW_JOB.match(predicate):
        return f"works {job[1] or f'at {job[2]}'}"
    if got := _ACQUIRED.match(predicate):
        is_kept = head_of(got[2]) in BELONGINGS or (got[1] != "started" and is_possession(got[2]))
        verb = (
            "has" if got[1] == "got" and not re.search(r" (?:on|in|from|for) ", got[2]) else got[1]
        )
        return f"{verb} {got[2]}" if is_kept else None
    if age := re.fullmatch(r"turned (\d\d)", predicate):
        return f"is {age[1]} years old"
    if diet := re.fullmatch(r"(?:went|became|have gone) (.+)", predicate):
        return f"is {diet[1]}" if is_identity(diet[1]) else None
    return predicate if _EVENT.match(predicate) or _NAMED_EVENT.match(predicate) else None


def _state(predicate: str) -> str | None:
    if been := re.match(r"(?:have )?been (.+)", predicate):
        rest, lasted = _FOR_LONG.subn("", been[1])
        verb, _, target = rest.partition(" ")
        if lasted and verb.endswith("ing") and base_of(verb) in HABITS - {"work", "go", "run"}:
            return _state(f"{base_of(verb)} {target}".strip())
        if lasted and re.match(r"at [A-Z]", rest):
            return f"works at {target}"
        return _identity(rest)
    if back := re.match(r"(?:am|are|went) back to (\w+ing) (.+)", predicate):
        return _state(f"{base_of(back[1])} {back[2]}") if base_of(back[1]) else None
    if lived := re.match(r"have (live|work|use|play|own)e?d (.+)", predicate):
        rest, lasted = _FOR_LONG.subn("", lived[2])
        return _state(f"{lived[1]} {rest}") if lasted else None
    if re.match(r"have never (?:used|touched|learned|learnt|driven|smoked) ", predicate):
        return f"has{predicate[4:]}"
    if not (parts := _MANNER.fullmatch(predicate)):
        return None
    denial, manner, verb, rest = (part or "" for part in parts.groups())
    verb = verb.lower()
    if verb in ("am", "are"):
        return _identity(rest)
    if not _lasts(verb, rest, bool(denial), manner.strip()):
        return None
    if verb == "go" and rest.startswith("by "):
        return f"goes by {as_name(rest[3:], expected=True) or rest[3:]}"
    if verb == "deploy" and (what := re.match(r"([A-Z]\S*) (from .+)", rest)) and not denial:
        return f"{what[1]} deploys {what[2]}"
    if verb == "live" and (place := re.fullmatch(r"in ([a-z]+)", rest)):
        rest = f"in {place[1].capitalize()}" if place[1] != "town" else rest
    manner = "" if manner in ("all ", "both ") else manner.replace("tend to", "usually")
    if denial == "don't ":
        return f"doesn't {manner}{verb} {rest}".strip()
    return f"{denial}{manner}{third_person(verb)} {rest}".strip()


def _lasts(verb: str, rest: str, denied: bool, manner: str) -> bool:
    if verb == "have":
        return is_possession(rest) or bool(HABITUAL.search(rest) and not re.match(r"\w+ed ", rest))
    if verb == "can't":
        return bool(re.match(r"(?:stand|eat|drink|digest|tolerate) (?!the )|(?:swim|drive)$", rest))
    if not rest:
        return verb in _BARE
    if verb in _NEEDS_HABIT and not (manner or is_specific(rest) or HABITUAL.search(rest)):
        return False
    if verb in TASTES:
        if re.match(r"to (?:ask|say|admit|bother|interrupt|break)\b", rest):
            return False
        is_particular = re.match(
            r"(?:(?:all )?the|my(?! coffee| tea)|our|their|his|her|for|"
            r"to (?:think|know|see|hear)) (?![A-Z])",
            rest,
        )
        if re.match(
            r"(?:option|version|number|plan) \w+$|the (?:first|second|third|last|other)", rest
        ):
            return False
        return head_of(rest) not in _OF_THE_MOMENT and not (is_particular and verb != "prefer")
    if verb in AUXILIARIES - {"do"} or verb.endswith(("ed", "ing")) or not verb.isalpha():
        return False
    if verb == "go" and not re.match(r"to |by |\w+ing\b", rest):
        return False
    if verb == "get":
        return rest.startswith(("paid ", "up at ")) or is_condition(rest)
    if HABITUAL.search(rest) and (base_of(verb) or verb in ("walk", "visit", "see", "jog", "lift")):
        return not re.match(r"for \w+s$", rest) and verb not in ("need", "try")
    if verb == "use" and rest.startswith(("my ", "our ", "the following")):
        return False
    if verb == "eat" and rest in ("breakfast", "lunch", "dinner") and not (denied or manner):
        return False
    if verb == "take":
        is_custom = re.match(r"my (?:coffee|tea)|the (?:bus|train) to", rest) or manner == "always"
        return is_condition(rest) or bool(is_custom)
    if verb in ("use", "share", "paint", "code") and re.match(r"an? ", rest) and not manner:
        return is_possession(rest) or is_specific(rest) or category_of(rest) != "general"
    if verb in _NEEDS:
        return bool(re.match(_NEEDS[verb], rest)) or (
            manner in ("usually", "always", "normally") and is_specific(rest)
        )
    return verb in HABITS or (verb in WORKINGS and bool(manner or denied) and is_specific(rest))


def _identity(rest: str) -> str | None:
    """The fact in "I am REST"."""
    if AGE.match(rest):
        return f"is {rest} years old" if rest.isdigit() else f"is {rest}"
    if rest.startswith("based in "):
        return f"lives {rest[6:]}"
    if (
        is_identity(rest)
        or re.match(r"(?:big |very )?into \w|a team of \w", rest)
        or _PURSUIT.match(rest)
    ):
        return f"is {rest}"
    verb, _, target = rest.partition(" ")
    if verb in ("on", "using", "running", "taking"):
        if is_condition(target):
            return f"takes {target}"
        is_tool = category_of(target) == "environment" or (verb == "using" and is_specific(target))
        return f"uses {target}" if is_tool and not target.startswith(("my ", "the ")) else None
    if verb in ("living", "teaching", "renting") or re.match(r"working (?:at|for|as) ", rest):
        return _state(f"{base_of(verb)} {target}")
    if _PROJECT.match(rest):
        return f"is {rest}"
    return f"name is {rest}" if rest.istitle() and is_given_name(rest.split()) else None
