"""Tells a standing instruction ("never use emoji") from a request for this once."""

import re

from vaultsync.language.english import ORDERS, base_of

MARK = re.compile(
    r",? ?\b(?:from now on|from here on(?: out)?|going forward|at all times|as a rule)\b,? ?|"
    r"^(?:in (?:the )?future|by default),? |,? always$",
    re.I,
)
# These also end a request for this once: "explain why it fails every time".
_WEAK_MARK = re.compile(
    r" (?:in (?:the )?future|by default|every time|any ?more|ever again)$", re.I
)
_SETS_A_WAY = re.compile(
    r"(?:please )?(?:don't|use|reply|answer|respond|include|keep|ask|cite) ", re.I
)
_POLITE = re.compile(
    r"^(?:please |just |(?:can|could|would) you |you (?:should|must|can) |make sure (?:to|you) |"
    r"I (?:want|need|would like) you to |(?:remember )?to |you (?=always|never))*+",
    re.I,
)
_RATHER = re.compile(
    r"^I (?:would )?(?:rather|prefer|like(?= it when))(?: it)?(?: if| that| when)? you (didn't |"
    r"don't |not )?",
    re.I,
)
_NEVER = re.compile(r"^(?:don't ever|I (?:never|don't) want you to(?: ever)?) ", re.I)
_WHENEVER = re.compile(
    r"^((?:when(?:ever)?|any ?time|every time) (?:you \w+|I (?:ask|say|send|paste|share|mention)|"
    r"\w+ing)\b[^,]{0,80}), (?:please )?(.+)",
    re.I,
)
_CALL_ME = re.compile(
    r"^(?:call me|address me as|refer to me as) \"?((?:dr\.? )?[^\W\d][\w'-]*)\"?$", re.I
)
_NO_NAME = re.compile(
    r"back|later|tomorrow|tonight|now|soon|crazy|maybe|asap|lazy|stupid|old\S*|paranoid|that|"
    r"first|sometime|anytime|today|again|naive|silly|picky|please|out",
    re.I,
)
_MANNER = re.compile(
    r"\b(?:emojis?|bullet points|em.?dashes|exclamation|disclaimers?|preambles?|jargon|caveats|"
    r"apologi[sz]\w+|follow-up questions|(?:your|all) (?:replies|answers|responses|messages)|"
    r"(?:replies|answers|responses)\b|calling me|call me|with me|sugarcoat)",
    re.I,
)
_THIS_ONCE = re.compile(
    r"\b(?:this|these|those|here|today|tonight|tomorrow|for now|once|it|them)\b|\b(?:that|"
    r"us \w+)$|…|\blet me know\b|"
    r"\b(?:give up|let go|say never|be (?:yourself|afraid)|look back|too late|you are done|"
    r"get a chance|keep (?:going|smiling|pushing)|your (?:dreams|ego|heart|values|goals?))\b",
    re.I,
)


def instruction_in(text: str) -> str | None:
    """The instruction in plain form, if the text gives one that is meant to last."""
    if whenever := _WHENEVER.match(text):
        opener = whenever[2].lower().removeprefix("always ").removeprefix("never ")
        is_order = opener.removeprefix("don't ").partition(" ")[0] in ORDERS
        once = _THIS_ONCE.search(f"{whenever[1]} {whenever[2]}".replace(" it ", " ")) or re.search(
            r"\byou (?:are|get|have|finish)", whenever[1]
        )
        return f"{whenever[1]}, {whenever[2]}" if is_order and not once else None
    order, marks = MARK.subn(" ", text)
    if not marks and _SETS_A_WAY.match(order):
        order, marks = _WEAK_MARK.subn("", order)
    order = _POLITE.sub("", order.strip()).removesuffix(" please")
    if name := _CALL_ME.match(order):
        return None if _NO_NAME.fullmatch(name[1]) else f"Call me {name[1][0].upper()}{name[1][1:]}"
    order, wishes = _RATHER.subn(lambda it: "don't " if it[1] else "", order)
    first, _, rest = _NEVER.sub("never ", order).partition(" ")
    first = first.lower()
    verb, _, target = rest.partition(" ")
    if _THIS_ONCE.search(re.sub(r"\b(keep|make) it\b", "", order, flags=re.I)) or not rest:
        return None
    if first in ("always", "never"):
        return f"{first} {rest}" if verb.lower() in ORDERS and target else None
    if not (marks or wishes or _MANNER.search(order)):
        return None
    if first in ("stop", "quit") and verb.endswith("ing") and base_of(verb):
        return f"never {base_of(verb)} {target}".strip()
    if first == "don't" and verb.lower() in ORDERS:
        return f"{'never' if marks else first} {rest}"
    if first == "no" and (marks or rest.startswith("more ")):
        return f"no {rest.removeprefix('more ')}"
    is_lasting = marks or wishes or first in ("keep", "be", "avoid")
    return f"{first} {rest}" if first in ORDERS and is_lasting else None
