"""Finds what a message says that its writer did. Only a few plain forms of sentence count."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from vaultsync.language.clauses import ASKING, sentences
from vaultsync.language.english import AUXILIARIES
from vaultsync.language.pasted import GAP, own_words
from vaultsync.notes.links import readable
from vaultsync.work.tasks import verb_phrases
from vaultsync.work.tasks.verb_phrases import Phrase, gerund_of, past_of, predicate, tokens

_CONJUNCTION = re.compile(
    r"(,? (?:and then|and|&|but|though|although|however|except|so|then|because|since|as(?= I ))"
    rf"\b,? |[,;:] |\s[-–—]+\s|[—()]| (?={ASKING}|please\b))",
    re.I,
)
_IDS = re.compile(r"\b(?:task (?:t-?|#)?|t-?)(\d{1,9})\b", re.I)
_LISTED_IDS = re.compile(r"(?<=\d)(?:,? and |, ?| & )(?=t-\d)")
_OPENERS = re.compile(
    r"(?:(?:oh|ok|okay|so|well|hey|hi|yes|yeah|yep|yup|right|alright|btw|fyi|also|and|but|anyway|"
    r"actually|update|good news|phew|yay|sorry|thanks|by the way|just so you know|now)(?: |$))*"
)
_HEDGE = re.compile(
    r"^(?:i (?:think|guess|believe|assume|suppose|reckon)|(?:i am |i'm )?(?:pretty|fairly) sure)"
    r"(?: that)? (?=\S)|^(?:maybe|perhaps) |(?<=^i )probably "
)
_ADVERBS = r"(?:(?:just|already|finally|also|now|actually|successfully|all|even|fully) )*"
_OWN = re.compile(rf"(?P<lead>{_ADVERBS}(?:(?P<who>i|we) )?{_ADVERBS}(?:have )?{_ADVERBS})(.+)")
_ACHIEVED = re.compile(
    r"(?:managed to|remembered to|did|got a?round to|(?:am |are )?(?:all )?(?:finished|done)) (.+)"
)
_STATE = re.compile(
    rf"(.+?)(?P<verb>'s| is| are| ha(?:s|ve) (?:now |just )?been| was| were| got)? {_ADVERBS}"
    rf"(?P<done>\w+)(?P<particle> (?:{'|'.join(verb_phrases.PARTICLES)}))?(?: now| too| already)?"
)
_DENIED = re.compile(r"(?:i|we) (?:still )?(?:haven't|have not|didn't|did not|never) (?:yet )?(.+)")
_NEGATION = re.compile(r"\b(?:not|no|never|none|nothing|nobody|neither|nor|cannot|\w+n't)\b", re.I)
_NOT_YET = re.compile(
    r"\b(?:tomorrow|later|soon|will|would|should|must|needs?|wants?|gonna)\b", re.I
)
_PARTLY = re.compile(
    r"\b(?:half\w*|part(?:s|ly|ial\w*)?|most(?:ly)?|almost|nearly|(?:some|few|one|two|three|\d+|"
    r"bit|rest|kind|sort) of|kinda|sorta|wrong|instead|by (?:mistake|accident)|temporar\w+|for now|"
    r"so far|in vain|unsuccessfully|every|usually|last (?:month|year|time)|(?:month|year)s? ago|"
    r"in (?:19|20)\d\d|with help)\b(?!'s)",
    re.I,
)
_DOUBT = re.compile(
    r"\b(?:if|unless|whether|maybe|perhaps|probably|possibly|hopefully|think|thought|guess|believe|"
    r"assum\w+|suppos\w+|wish|hope|not sure|says?|said|claims?|according to|apparently|reckon|"
    r"(?:pretty|fairly) sure|yeah,? right|oh sure|for example)\b|"
    r"^(?:once|when|as soon as|after|until|before)\b",
    re.I,
)
_RETRACTED = re.compile(
    r"\b(?:pretend\w*|imagine|hypothetical\w*|role.?play\w*|let's say|dream\w*|jk|kidding|joking|"
    r"I lied|scratch that|ignore that|never ?mind|(?:oh|no|actually),? (?:wait|no)|wait,? no|"
    r"not really|(?:don't|do not) (?:close|mark)|(?:keep|leave) (?:\w+ ){1,3}open)\b|(?<!\S)/s\b",
    re.I,
)
_SETBACK = re.compile(
    r"\b(?:fail\w*|bounced|declined|rejected|refused|denied|error\w*|crashed|timed out|voicemail|"
    r"no (?:answer|reply|luck|joy|one)|nobody|engaged|wrong|undid|reverted|rolled (?:\w+ )?back|"
    r"had to|(?:cancell?ed|withdrew|deleted|recalled|stopped) (?:it|them|that)|refunded|gave up|"
    r"came back|broke|redo|forgot|(?:it|that|they|this)(?: \w+)? (?:still|not|never|\w+n't))\b|"
    r"\b(?:didn't|did not|haven't|have not)(?: (?:work|go through|get through|finish))?\W*$|"
    r"\b(?:again|still \w+ing)\W*$|^not\W*$",
    re.I,
)
_CONTRAST = ("but", "though", "although", "however", "except")
_LONGEST_SENTENCE = 400
# More than these is a pasted list, and nobody's report of their day.
_MOST_REPORTS = 30


@dataclass(frozen=True)
class Report:
    """`verbs` are those that the word may be a form of. It is not `sure` if it was hedged, partial
    or undone, and `denied` if it was said not to have happened."""

    verbs: frozenset[str]
    particle: str
    phrases: tuple[Phrase, ...]
    sentence: str = ""
    sure: bool = True
    denied: bool = False


@dataclass(frozen=True)
class _Clause:
    conjunction: str
    text: str
    sentence: str
    is_doubted: bool


def reports_in(message: str) -> list[Report]:
    text = own_words(readable(message))
    clauses, is_retracted = list(_clauses(text)), bool(_RETRACTED.search(text))
    found: list[Report | None] = []
    is_own = True
    for clause in clauses:
        before = (
            found[-1] if found and clause.conjunction in ("and", ",", "&", "and then") else None
        )
        report = _report_in(clause, is_own, before)
        if report and before and not before.denied:
            # "Signed and posted the form", "signed the form and posted it".
            found[-1] = replace(before, phrases=before.phrases or report.phrases)
            if re.search(r"\b(?:it|them)\b", clause.text, re.I):
                report = replace(report, phrases=before.phrases[:1] + report.phrases)
        found.append(report)
        plain = _plain(clause.text)
        goes_on = is_own and (report.sure if report else not _has_other_subject(plain))
        is_own = goes_on or bool(re.match(r"(?:i|we)\b", plain))
    result, is_undone = [], is_retracted
    for clause, report in reversed([*zip(clauses, found, strict=True)]):
        if report:
            sure = report.sure and not (
                is_undone or clause.is_doubted or _PARTLY.search(clause.text)
            )
            result.append(replace(report, sentence=clause.sentence, sure=sure))
        is_undone = is_undone or _undoes(clause, report)
    return result[::-1] if len(result) <= _MOST_REPORTS else []


def _clauses(text: str) -> Iterator[_Clause]:
    for sentence in sentences(text):
        if len(sentence) > _LONGEST_SENTENCE:
            continue
        named = _LISTED_IDS.sub("+", _IDS.sub(r"t-\1", sentence))
        parts = ["", *_CONJUNCTION.split(named.rstrip("?"))]
        pairs = [*zip(parts[::2], parts[1::2], strict=True)]
        asks, is_quoted = sentence.endswith("?"), False
        # A question of its own may follow a statement. A tag such as "right?" asks the statement.
        is_tag = asks and not re.match(rf"{ASKING}|what|who|how|anything", pairs[-1][1], re.I)
        is_tag = is_tag or (asks and (tokens(sentence) or [""])[0] in AUXILIARIES)
        for at, (conjunction, part) in enumerate(pairs):
            label = _plain(pairs[at - 1][1]) if conjunction.strip() == ":" else ""
            is_quoted = is_quoted or label not in ("", "done", "finished", "status", "note")
            is_doubted = is_tag or is_quoted or GAP in part or bool(_DOUBT.search(sentence))
            is_doubted = is_doubted or (asks and at == len(pairs) - 1)
            link = conjunction.strip(", ").lower() or conjunction.strip()
            if part.strip():
                yield _Clause(link, part.strip(), sentence, is_doubted)


def _plain(text: str) -> str:
    words = " ".join(tokens(text))
    opening = _OPENERS.match(words)
    return words[opening.end() if opening else 0 :]


def _has_other_subject(plain: str) -> bool:
    """Is someone else the subject now, who may be the one in a later "paid the bill"?"""
    return any(past_of(word) or word in AUXILIARIES for word in plain.split()[1:])


def _undoes(clause: _Clause, report: Report | None) -> bool:
    """Does it take back what came before? After "but", it does unless it turns to other work."""
    plain = _plain(clause.text)
    is_other = re.match(rf"{ASKING}|(?:i|we) (?:will|(?:still )?(?:need|have) to|also) ", plain)
    if report and report.denied and report.phrases:
        return False
    is_but = clause.conjunction in _CONTRAST or clause.text.lower().startswith(_CONTRAST)
    is_about_it = not is_other or bool(re.search(r"\b(?:it|them|rest)\b", plain))
    is_partial = not report and (
        (clause.conjunction and _PARTLY.search(plain)) or plain.startswith("only")
    )
    return (is_but and is_about_it) or bool(is_partial or _SETBACK.search(clause.text))


def _report_of(verbs: set[str], rest: list[str]) -> Report:
    if "take" in verbs and rest[:1] == ["care"]:
        verbs, rest = {"take care"}, rest[1:]
    return Report(frozenset(verbs), *predicate(rest))


def _report_in(clause: _Clause, is_own: bool, before: Report | None) -> Report | None:
    plain = _plain(clause.text)
    # The doubt is noted for the whole sentence, so what follows a hedge is at most suggested.
    plain = _HEDGE.sub("", plain) if clause.is_doubted else plain
    if denied := _DENIED.fullmatch(plain):
        verb, *rest = denied[1].split()
        return replace(_report_of(past_of(verb) | {verb}, rest), denied=True)
    if not (own := _OWN.fullmatch(plain)) or _NEGATION.search(clause.text):
        return None
    if _NOT_YET.search(re.sub(r"(?i)\bfor tomorrow\b", "", clause.text)):
        return None
    verb, *rest = own[3].split()
    if (own["who"] or is_own) and not AUXILIARIES & {*rest}:
        is_stated = bool(own["who"] or before or re.search("already|finally|have", own["lead"]))
        report = _active(verb, rest, is_stated)
        if report and before and before.denied and not own["who"]:
            return replace(report, denied=True)
        if report:
            return report
    if own["who"]:
        return None
    if report := _passive(clause, plain):
        return report
    is_listed = clause.conjunction != "," or " and " in clause.sentence.partition(clause.text)[2]
    if (
        before
        and is_listed
        and not _has_other_subject(plain)
        and (verb not in verb_phrases.VERBS or not rest)
    ):
        return replace(before, phrases=predicate([verb, *rest])[1])
    return None


def _active(verb: str, rest: list[str], is_stated: bool) -> Report | None:
    if achieved := _ACHIEVED.fullmatch(" ".join([verb, *rest])):
        inner, *others = achieved[1].split()
        if inner in ("i", "we", "you", "he", "she", "they"):
            return None
        is_base = verb in ("managed", "remembered") or (
            verb == "did" and inner in verb_phrases.VERBS
        )
        if verbs := {inner} if is_base else gerund_of(inner):
            # "Did Bill pay", and "finished paying", which no order could be.
            return _report_of(verbs, others) if is_stated or verb != "did" else None
        return _report_of({"do"}, [inner, *others]) if is_stated or verb != "did" else None
    if verb == "got" and len(rest) > 1 and (verbs := past_of(rest[-1])):
        return _report_of(verbs, rest[:-1])
    # With no subject, "read chapter 3" is an order, and "signed copy attached" is no sentence.
    if not is_stated and (verb in verb_phrases.SAME_IN_THE_PAST or (rest and past_of(rest[-1]))):
        return None
    return _report_of(verbs, rest) if (verbs := past_of(verb)) else None


def _passive(clause: _Clause, plain: str) -> Report | None:
    """Reads "The bill is paid" or "T-7 done". With "was" or "got", anyone may have done it."""
    found = _STATE.fullmatch(re.sub(r" (?:taken care of|dealt with)", " handled", plain))
    if not found or not (verbs := past_of(re.sub("^complete$", "done", found["done"]))):
        return None
    thing = found[1].split()
    if AUXILIARIES & {*thing} or thing[0] in verb_phrases.VERBS - {"water", "book", "order"}:
        return None
    report = _report_of(verbs, [*(found["particle"] or "").split(), *thing])
    if found["verb"]:
        return replace(report, sure=found["verb"].strip() not in ("was", "were", "got"))
    # "Maya paid" and "the plumber called" say what they did.
    is_name = len(thing) == 1 and clause.text[0].isupper() and "-" not in thing[0]
    is_actor = is_name or thing[0] in ("the", "my", "our") or bool(verbs & verb_phrases.MUTUAL)
    return replace(report, sure="do" in verbs or not is_actor)
