"""Fits the classifier of language/date_talk.py on data/classifiers/dates.txt.

python benchmarks/fit_dates.py

Most messages have nothing to do with a day, so some of the portrait's examples stand in for those.
"""

import re
from dataclasses import replace
from datetime import date

import numpy as np
from fit_classifier import Example, fit, read_examples, vector_of

from vaultsync.language.date_talk import CLASSIFIER, NOTHING, with_dates_masked
from vaultsync.language.spoken_dates import spoken_dates

_ONE_IN = 6


def everyday_messages() -> list[Example]:
    examples = []
    for example in read_examples("lasting")[::_ONE_IN]:
        text = re.sub(r"⟦\w+:|⟧", "", example.text)
        if not (spoken_dates(text, date(2000, 1, 5)) or "remind" in text.lower()):
            examples.append(Example(NOTHING, text, f"everyday {example.person}"))
    return examples


if __name__ == "__main__":
    labelled = [*read_examples(CLASSIFIER), *everyday_messages()]
    vectors = np.stack([vector_of(example.text) for example in labelled])
    fit(CLASSIFIER, [replace(one, text=with_dates_masked(one.text)) for one in labelled], vectors)
