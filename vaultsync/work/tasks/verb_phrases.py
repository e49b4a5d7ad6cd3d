"""The English that "I did it" needs: past tenses, verbs that mean the same, and phrases."""

import re
import unicodedata
from dataclasses import dataclass

from vaultsync.language.english import BASE_FORMS, ORDERS, word_set
from vaultsync.language.words import light_stem

SAME_IN_THE_PAST = word_set("read set put cut shut quit let split reset hit run")
_IRREGULAR = """
    do did done,deal dealt,hang hung,ring rang rung,draw drew drawn,sweep swept,dig dug,mow mown,
    sew sewn,show shown,light lit,stick stuck,tear tore torn,withdraw withdrew withdrawn,
    rewrite rewrote rewritten,resend resent,rebuild rebuilt,redo redid redone,repay repaid,
    rerun reran,lay laid,learn learnt,burn burnt,blow blew blown,bind bound,seek sought,
    shake shook shaken,grind ground,wind wound,prepay prepaid,undo undid undone
"""
_PAST = {form: base for form, base in BASE_FORMS.items() if form not in (base, "goes")} | {
    form: base for base, *forms in map(str.split, _IRREGULAR.split(",")) for form in forms
}

# The verb of a task, and the verbs that say that it was done. "Bought" gets a thing, and "got"
# does not always buy one, so a line holds one way only.
_DONE_BY = """
    send: email, mail, post, forward, resend, ship, text, fax
    email: mail, send, write
    post: mail, send, publish
    mail: post, send
    call: ring, phone, telephone, speak, talk
    phone: call, ring
    ring: call, phone
    contact: call, ring, phone, email, text, message, write, speak, talk
    text: message
    message: text
    talk: speak
    speak: talk
    reply: answer, respond, write back, get back
    answer: reply, respond
    respond: reply, answer
    pay: settle, pay off, repay
    buy: purchase, get, pick up, order
    get: buy, purchase, pick up, collect, fetch
    order: buy, purchase
    pick up: collect, fetch
    collect: pick up, fetch
    fix: repair, mend
    repair: fix, mend
    mend: fix, repair
    submit: file, hand in, send, send in, send off, turn in
    file: submit
    book: reserve, schedule, make, arrange
    schedule: book, arrange, set up
    reserve: book
    return: take back, bring back, give back, send back
    set up: install, configure, setup
    install: set up
    deploy: ship, release, roll out
    release: ship, publish
    clean: tidy, wash
    tidy: clean
    fill in: fill out, complete
    fill out: fill in, complete
    turn off: switch off, shut off
    turn on: switch on
    take out: put out
    delete: remove
    remove: delete
    review: go through, go over, look over
    approve: sign off
    back up: backup
    backup: back up
"""
DONE_BY = {
    verb.strip(): {other.strip() for other in others.split(",")}
    for verb, _, others in (line.partition(":") for line in _DONE_BY.strip().split("\n"))
}
HANDLING = {"handle", "deal", "sort", "sort out", "take care"}
"""These say that whatever had to be done with a thing was done."""
FINISHING = {"do", "finish", "complete", "finish off", "finish up", "wrap up"}
WORKED_ON = word_set("""
    do finish complete write read review prepare draft make build fix repair clean tidy wash paint
    update edit plan fill set install implement translate proofread test migrate run mow deploy
    pack organise organize design refactor check
""")
"""A report is finished by writing it. A library book is not returned by finishing it."""
LIGHT = word_set(
    "take put get go bring give turn switch pick drop move make look set hand back run"
)
"""These mean little without the rest of their phrase."""
MUTUAL = word_set("""
    call ring phone email text message write reply answer respond visit meet ask tell contact
    invite thank remind ping chase
""")
"""In "plumber called", it may be the plumber who did it."""
VERBS = ORDERS | WORKED_ON | LIGHT | MUTUAL | {*_PAST.values()}
VERBS |= {other.split()[0] for verb, others in DONE_BY.items() for other in (verb, *others)}
VERBS |= word_set("cancel renew upload download scan water feed empty pack transfer register")
BILLS = word_set("bill invoice rent fee fine")

PARTICLES = word_set("up down out off back away over through on in")
_PREPOSITIONS = word_set("""
    to for about from with at of by into onto via re regarding before after during without as on in
    over through under per
""")
_FILLERS = word_set("""
    the a an my our your this that these those all both it them him her too also again just now
    already finally successfully myself online earlier properly completely fully lol haha btw thanks
    damn bloody stupid whole entire overdue please asap quickly still here there yay
""")
_DAY = r"(?:(?:mon|tues|wednes|thurs|fri|satur|sun)day|weekend|morning|afternoon|evening|night)"
_WHEN = re.compile(
    rf"\b(?:(?:(?:on|at|by|for|before|over|in) )?(?:(?:this|last|next|the) )?{_DAY}(?!'s)"
    r"|(?:by )?(?:today|yesterday|tonight|tomorrow)(?!'s)|(?:this|last|next) week(?!'s)"
    r"|(?:\w+|a few|a couple of) (?:second|minute|min|hour|day|week|moment|while)s? ago"
    r"|(?:at|by) \d\d?(?::\d\d)? ?(?:am|pm)?|at last|as well|right now|on time|after all)\b"
)
_WORD = re.compile(r"\w+(?:[-+.'/]\w+)*")


@dataclass(frozen=True)
class Phrase:
    """`lead` is its preposition, if it has one."""

    lead: str
    words: tuple[str, ...]


def tokens(text: str) -> list[str]:
    plain = unicodedata.normalize("NFKD", text.replace("’", "'").casefold())
    plain = "".join(letter for letter in plain if not unicodedata.combining(letter))
    return _WORD.findall(_WHEN.sub(" ", plain.replace("e-mail", "email")))


def _bases(stem: str) -> set[str]:
    doubled = {stem[:-1]} if stem[-1:] == stem[-2:-1] else set()
    return {stem, f"{stem}e", *doubled, *([f"{stem[:-1]}y"] if stem.endswith("i") else ())}


def past_of(word: str) -> set[str]:
    """The verbs of which `word` may be the past tense or participle."""
    if word in _PAST or word in SAME_IN_THE_PAST:
        return {_PAST.get(word, word)}
    is_past = word.endswith("ed") and len(word) > 3 and word not in ("need", "feed", "shed")
    return _bases(word[:-2]) if is_past else set()


def gerund_of(word: str) -> set[str]:
    return _bases(word[:-3]) & VERBS if word.endswith("ing") else set()


def stems(text: str) -> set[str]:
    return {light_stem(word.removesuffix("'s")) for word in tokens(text)}


def predicate(rest: list[str]) -> tuple[str, tuple[Phrase, ...]]:
    """What follows a verb: its particle, as in "turn the tap off", and its phrases."""
    particle, kept = "", [word for word in rest if word not in _FILLERS]
    phrases: list[tuple[str, list[str]]] = [("", [])]
    for at, word in enumerate(kept):
        ends = at + 1 == len(kept) or kept[at + 1] in _PREPOSITIONS
        if word in PARTICLES and not particle and (ends or word == rest[0]):
            particle = word
        elif word in _PREPOSITIONS:
            phrases.append((word, []))
        else:
            phrases[-1][1].append(light_stem(word.removesuffix("'s")))
    return particle, tuple(Phrase(lead, tuple(found)) for lead, found in phrases if found)
