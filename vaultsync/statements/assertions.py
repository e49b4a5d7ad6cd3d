"""Finds what the owner asserts: not what they ask, suppose, wish for, joke about or pass on.

A standing instruction ("never use emoji") counts, but not a request for this once.
"""

import re
from dataclasses import replace

from vaultsync.language.clauses import ASKING, Clause, clauses, sentences
from vaultsync.language.english import AUXILIARIES, HABITS, ORDERS, base_of, is_finite
from vaultsync.language.pasted import GAP, own_words
from vaultsync.statements.phrases import PASSING

_OFF_THE_RECORD = re.compile(
    r"\boff the record\b|\b(?:don'?t|do not|no need to) (?:remember|save|store|record|memori[sz]e)"
    r" (?:this|that|it|any of)\b",
    re.I,
)
_MAKE_BELIEVE = re.compile(
    r"\b(?:pretend\w*|role.?play\w*|hypothetical\w*|in character|let'?s (?:say|play|assume)|"
    r"thought experiment|for the sake of|two truths|(?:my|a|the) (?:character|protagonist|persona)|"
    r"in (?:my|the|this|our) (?:story|novel|game|dream|campaign|scenario|script)|act (?:as|like)|"
    r"dream(?:t|ed)|had a dream|(?:story|poem|scene|song) (?:where|in which)|what if|fictional|"
    r"writing an? (?:\w+ )?(?:story|scene|poem)|word problem)\b|"
    r"^(?:(?:ok|okay|so|now|just|please),? )*(?:imagine|suppose|supposing|assume|assuming|"
    r"picture this|"
    r"say (?:I|my|we|that)|scenario|you are (?:an?|my|now) )",
    re.I,
)
_JOKE = re.compile(
    r"\b(?:jk|j/k|kidding|joking|just a joke|I lied|not really$|in my dreams|I wish$|as if$|"
    r"scratch that|ignore that|that is (?:a lie|not true))\b|(?<!\S)/s\b",
    re.I,
)
_IN_DOUBT = re.compile(
    r"^(?:yeah,? right|oh sure|sure,? and)\b|\b(?:right|correct|yes|no|isn't (?:it|he|she)|"
    r"(?:don't|aren't|am|do) I)\?$|\b(?:I (?:think|guess|believe|suppose)|maybe|apparently|"
    r"supposedly|allegedly|or so I \w+|or something|not sure)\W*$",
    re.I,
)
_POLITE_IF = re.compile(
    r",? (?:if|in case) (?:that|it|this) (?:helps|matters|is relevant|makes (?:a|any) difference|"
    r"changes anything)|,? if you (?:must know|were wondering)",
    re.I,
)
_UNREAL = re.compile(
    r"\b(?:if|unless|whether|wish|wishes|hope|hoping|hopefully|maybe|perhaps|probably|possibly|"
    r"might|someday|one day|(?:think|guess|believe|reckon|suspect|assume|doubt|wonder|bet)s?|"
    r"thought|thinking|wondering|considering|not sure|seems?|says?|said|saying|told|tells|claims?|"
    r"claimed|heard|hear|according to|apparently|supposedly|allegedly|reportedly|rumou?rs?|"
    r"mentioned|wrote|read (?:that|somewhere)|not true|true that|lied|for example|for instance|"
    r"e\.g)\b|"
    r"^(?:when|once|as soon as|in case|ideally|in theory|in an? \w+ world|either)\b",
    re.I,
)
_NOT_YET = re.compile(
    r"\b(?:would|could|should|will|won't|wouldn't|gonna|wanna|going to|(?:wants?|plans?|planning|"
    r"needs?|trying|about|supposed|meant|have|has) to|(?:I|we|he|she) may|basically|practically)\b",
    re.I,
)
_QUESTION = re.compile(rf"{ASKING}|(?:what|where|who|whose|which|why|how)\b", re.I)
_ASKED_TO_NOTE = re.compile(
    r"^(?:(?:can|could) you (?:please )?(?:remember|note)|did I mention)", re.I
)
_TASK = re.compile(
    r"(?:(?:please|now|can you|could you) )*(?:write|draft|create|generate|build|implement|compose|"
    r"design|explain|describe|summari[sz]e|list|give me)\b|your (?:task|job|role) is|"
    r"you will (?:be|act|receive)|I (?:want|need) you to (?:be|write|create)\b",
    re.I,
)
_LONG = 400

_LASTING_MARK = re.compile(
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


def is_off_the_record(message: str) -> bool:
    return bool(_OFF_THE_RECORD.search(own_words(message)))


def is_long_task(message: str) -> bool:
    """Is it a long task or a pasted prompt, whose rules hold for that work alone?"""
    return len(message) > _LONG and any(map(_sets_a_task, sentences(own_words(message))))


def is_in_earnest(before: str, after: str) -> bool:
    """Are the words between these two said in earnest?"""
    joke = _JOKE.search(after)
    return not (joke and joke.start() < 12) and not any(
        map(_MAKE_BELIEVE.search, sentences(before))
    )


def _sets_a_task(sentence: str) -> bool:
    return bool(_TASK.match(sentence)) and not instruction_in(sentence)


def assertions(message: str) -> list[str]:
    """The clauses of the owner's own words that state something, standing instructions included.

    Contractions are spelt out, and openers such as "by the way" are left off.
    """
    return [clause.text for sentence in asserted(message) for clause in sentence]


def asserted(message: str) -> list[list[Clause]]:
    """The same clauses, sentence by sentence. A sentence that asserts nothing is an empty list."""
    text = own_words(message)
    if _OFF_THE_RECORD.search(text):
        return []
    by_sentence: list[list[Clause]] = []
    is_punctuated = text[:1].isupper() and ", " in text and text.endswith((".", "!", "?"))
    is_all_task, in_task = is_long_task(message), False
    for sentence in sentences(text):
        in_task = in_task or _sets_a_task(sentence)
        if pretence := _MAKE_BELIEVE.search(sentence):
            # "..., hypothetically" reaches back over its sentence, and a game has no end mark.
            return by_sentence if pretence.start() < 40 else by_sentence[:-1]
        if joke := _JOKE.search(sentence):
            if joke.start() < 12 and by_sentence:
                by_sentence[-1] = []
        elif _IN_DOUBT.search(sentence):
            by_sentence.append([])
        else:
            stated = _stated(clauses(_POLITE_IF.sub("", sentence), is_punctuated), sentence)
            if is_all_task or (in_task and not _LASTING_MARK.search(sentence)):
                stated = [clause for clause in stated if not instruction_in(clause.text)]
            by_sentence.append(stated)
    return by_sentence


def _stated(parts: list[Clause], sentence: str) -> list[Clause]:
    # "From now on, ..." and "When you ..., ..." need both of their halves.
    if len(parts) > 1 and instruction_in(joined := f"{parts[0].text}, {parts[1].text}"):
        alone = instruction_in(parts[0].text) or instruction_in(parts[1].text)
        if not alone or parts[0].text.lower().startswith("when"):
            parts[:2] = [replace(parts[0], text=joined)]
    asks = sentence.endswith("?") and not _ASKED_TO_NOTE.match(sentence)
    kept: list[Clause] = []
    dropped = False
    for at, clause in enumerate(parts):
        is_asked = asks and at == len(parts) - 1
        if instruction_in(clause.text) and not (is_asked and "you" not in clause.text.split()[:2]):
            kept.append(clause)
            continue
        if doubt := _UNREAL.search(clause.text):
            # "I am rich, if I win": a closing condition governs what came before it.
            is_condition = not doubt.start() and doubt[0].lower() in (
                "if",
                "unless",
                "according to",
            )
            return kept[:-1] if is_condition and at == len(parts) - 1 else kept
        is_opener = not at and len(clause.text.split()) <= 3 and "I" not in clause.text
        if is_opener and PASSING.search(clause.text):
            # "Today, I work from home" does not last.
            return []
        asks = asks and not _QUESTION.match(clause.text)
        dropped = is_asked or (dropped and clause.continues) or not _states(clause)
        if not dropped:
            kept.append(clause)
    return kept


def _states(clause: Clause) -> bool:
    first, *rest = clause.text.lower().split()
    if GAP in clause.text or _NOT_YET.search(clause.text):
        return False
    is_habit = first in HABITS or clause.text.startswith(("get paid", "get up"))
    shares_subject = clause.continues and (first not in ORDERS or is_habit)
    if shares_subject and not _QUESTION.match(clause.text):
        return first != "please"
    if _QUESTION.match(clause.text) or first in ("let's", "lets", "please", "don't"):
        return False
    if first in AUXILIARIES:
        return bool(rest) and first in ("am", "have") and rest[0] not in ("i", "you", "we")
    # "Test server is ..." opens with a word that could be an order.
    is_subject = any(
        word in AUXILIARIES or (is_finite(word) and word.endswith("s")) for word in rest[:2]
    )
    return first not in ORDERS or (
        is_subject and rest[0] not in ("me", "my", "the", "it", "him", "her")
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
    order, marks = _LASTING_MARK.subn(" ", text)
    if not marks and _SETS_A_WAY.match(order):
        order, marks = _WEAK_MARK.subn("", order)
    order = _POLITE.sub("", order.strip()).removesuffix(" please")
    if name := _CALL_ME.match(order):
        return None if _NO_NAME.fullmatch(name[1]) else f"Call me {name[1][0].upper()}{name[1][1:]}"
    order, wishes = _RATHER.subn(lambda match: "don't " if match[1] else "", order)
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
