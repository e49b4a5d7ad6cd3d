"""German: its closed classes of words, and what its inflected forms have in common."""

import re
from functools import lru_cache

from whoosh.lang.snowball.german import GermanStemmer

from vaultsync.language import english
from vaultsync.language.frequency import per_billion
from vaultsync.language.words import fold, words

FUNCTION_WORDS = frozenset(
    words("""der die das den dem des ein eine einen einem einer eines kein keine keinen keinem
    keiner dieser diese dieses diesen diesem jeder jede jedes jeden alle alles ich mich mir du dich
    dir er ihn ihm sie ihr ihnen es wir uns euch man sich mein meine meinen meinem meiner meines
    dein deine deinen deinem deiner sein seine seinen seinem seiner ihre ihren ihrem ihrer unser
    unsere unseren unserem unserer wer wen wem wessen was wann wo wohin woher warum wieso weshalb
    wie womit wofür worüber welcher welche welches welchen welchem bin bist ist sind seid war warst
    waren gewesen wäre habe hab hast hat haben habt hatte hatten hätte werde wirst wird werden wurde
    wurden worden würde kann kannst können könnt konnte könnte könntest muss musst müssen musste
    soll sollst sollen sollte darf darfst dürfen will willst wollen wollte möchte möchtest nicht
    nichts und oder aber denn doch sondern dass ob wenn weil als da damit dann also so auch noch
    schon nur sehr mal etwas viel viele mehr oft hier dort jetzt immer nie wieder ab an am auf aus
    bei beim bis durch für gegen hinter in im ins mit nach neben ohne seit über um unter von vom vor
    zu zum zur zwischen zurück gibt""")
)
CONVERSATION_WORDS = frozenset(
    words("""hallo hi hey moin servus tschüss tschüs ciao danke dank vielen bitte gern gerne
    entschuldigung sorry ja nein nee ok okay klar genau stimmt richtig falsch gut gute guten guter
    gutes schön schöne schönen schönes super toll prima perfekt passt leider lieber vielleicht
    wirklich eigentlich natürlich einfach morgen tag abend nacht heute bald später gleich weiter
    moment geht gehen mach mache machen macht gemacht weiß weißt wissen sag sage sagen gesagt denke
    glaube zeig gib brauche finde los passiert sache ding bisschen""")
)
_EVERYDAY = FUNCTION_WORDS | CONVERSATION_WORDS
_STEMMER = GermanStemmer()
_UMLAUT = re.compile("[äöüß]")
_PARTICIPLE = re.compile(r"^(?:ab|an|auf|aus|ein|mit|um|vor|zu)?ge(?=\w{3,}(?:t|en)$)")
_ENDING = re.compile(r"(?<=\w{4})(?:ung|et|t)$")
_SPELLED_OUT = re.compile("(?<=[aou])e")


def is_german(spelled: list[str]) -> bool:
    """`war` and `die` are English too, so frequencies decide. They load only if it may be."""
    lower = [word.casefold() for word in spelled]
    folded = set(map(fold, lower)) - english.FUNCTION_WORDS - english.CONVERSATION_WORDS
    if not (folded & _EVERYDAY or _UMLAUT.search(" ".join(spelled).lower())):
        return False
    leanings = {word: per_billion(word, "de") - per_billion(word, "en") for word in lower}
    others = [leaning for word, leaning in leanings.items() if fold(word) not in _EVERYDAY]
    # One everyday German word proves nothing, as "die casting" shows.
    return sum(leanings.values()) > 0 and (len(leanings) - len(others) > 1 or sum(others) >= 0)


@lru_cache(maxsize=20_000)
def root(word: str) -> str:
    """Returns one root for `impfung`, `impfen` and `geimpft`. The word must be folded."""
    return _ENDING.sub("", str(_STEMMER.stem(_PARTICIPLE.sub("", word))))


def with_umlauts(word: str) -> str:
    """Turns `koeln` into `koln`, which is what `Köln` is folded to."""
    return _SPELLED_OUT.sub("", word)
