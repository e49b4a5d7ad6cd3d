"""The category of a fact. The personal ones decide what is encrypted, so doubt favours them."""

import re
import unicodedata

from vaultsync.privacy import topic_words as known

CATEGORIES = (
    "family",
    "health",
    "money",
    "address",
    "preference",
    "project",
    "work",
    "environment",
    "general",
)
PERSONAL = CATEGORIES[:4]

# Patterns stay strings until they are used: the git hook imports this module.
_WORD = r"[^\W\d_]++"


def category_of(text: str) -> str:
    """One of CATEGORIES. Of several that fit, a personal one wins."""
    folded = unicodedata.normalize("NFKC", re.sub(r"\[\[|\]\]|\*\*", "", text)).replace("’", "'")
    folded = " ".join(folded.lower().split())
    found = set(re.findall(_WORD, folded))
    if found & known.TWO_FACED:
        folded = re.sub(known.FIGURES_OF_SPEECH, " ", folded)
        if found & known.TECHNICAL:
            folded = re.sub(known.TECHNICAL_SENSES, " ", folded)
        found = set(re.findall(_WORD, folded))
    found |= {word[:-1] for word in found if len(word) > 3 and word.endswith("s")}
    if any(len(word) > 6 and word.endswith(known.MEDICAL_ENDINGS) for word in found - known.LAY):
        return "health"
    for category, vocabulary, pattern in known.SIGNS:
        if found & vocabulary or re.search(pattern, folded):
            return category
    return "general"
