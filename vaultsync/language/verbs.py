"""The verbs that extraction knows, and their forms."""

from vaultsync.language.lexicon import words

TASTES = words("like love hate dislike enjoy prefer adore detest")
HABITS = TASTES | words("""
    live work use own drive ride speak play teach study eat drink smoke vape take wear run manage
    maintain lead coach volunteer commute cycle bank earn pay owe rent keep collect practise
    practice attend report specialise specialize host deploy store track code program support
    follow weigh suffer belong subscribe grow brew sing train swim climb meditate sleep wake go
    share tutor mentor freelance celebrate identify charge make sell paint knit bake cook
""")
"""In the simple present, these say how someone lives."""

WORKINGS = words("""
    use run deploy depend listen live store log serve ship require target sync back connect talk
    host handle own expire renew cost open close start end sit point publish meet happen support
    build send write launch release
""")
"""In the simple present, these say how a thing is set up."""

ORDERS = words("""
    use give show tell write draft make find send reply answer respond ask add put keep include
    call schedule book suggest recommend explain list check run push commit merge deploy delete
    remind format mention assume address refer speak talk start end sign cite convert round spell
    avoid skip apologise apologize say offer share confirm create edit change touch save store log
    translate summarise summarize sort order buy install test lint be default treat prefer stick
    wrap indent quote link copy cc email text message ping notify wake interrupt repeat bring open
    help get look search plan fix set try let ignore leave provide rebase squash force-push print
    bother sugarcoat guess read pick choose compare calculate generate update remove lecture
""")
"""Verbs that open a request."""

AUXILIARIES = words("""
    am is are was were has have had do does did can could will would should might may must isn't
    aren't wasn't weren't hasn't haven't don't doesn't didn't can't cannot won't
""")
_IRREGULAR = {
    "do": "does",
    "am": "is",
    "are": "is",
    "have": "has",
    "don't": "doesn't",
    "were": "was",
}


def third_person(verb: str) -> str:
    if verb in _IRREGULAR or verb in AUXILIARIES:
        return _IRREGULAR.get(verb, verb)
    if verb.endswith(("s", "sh", "ch", "x", "o")):
        return f"{verb}es"
    return f"{verb[:-1]}ies" if verb[-1] == "y" and verb[-2:-1] not in "aeou" else f"{verb}s"


_KNOWN = HABITS | WORKINGS | ORDERS | words("turn need do have")
_BASES = {
    form: verb
    for verb in sorted(_KNOWN, key=len)
    for form in (verb, third_person(verb), f"{verb.removesuffix('e')}ing", f"{verb}{verb[-1]}ing")
}


def base_of(word: str) -> str:
    """ "run" for "runs" and "running". Empty for a word that is no known verb."""
    return _BASES.get(word.lower(), "")


def is_finite(word: str) -> bool:
    word = word.lower()
    return word in AUXILIARIES or (word in _BASES and (word in _KNOWN or word.endswith("s")))
