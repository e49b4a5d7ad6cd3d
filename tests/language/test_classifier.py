import numpy as np
import pytest

from vaultsync.language.classifier import classify
from vaultsync.language.clauses import clause_spans


@pytest.mark.parametrize(
    ("text", "kind"),
    [("thanks!", "routine"), ("who wrote Middlemarch?", "general"), ("where did I put it", "past")],
)
def test_the_words_alone_sort_a_plain_message(text, kind):
    chances = classify("message", [text], None)
    assert max(chances, key=lambda name: chances[name][0]) == kind


def test_any_text_gets_chances_that_add_up():
    chances = classify("message", ["", "🙂", "x" * 100_000, "日本語"], None)
    assert np.allclose(sum(chances.values()), 1, atol=1e-3)


@pytest.mark.parametrize(
    ("sentence", "clauses"),
    [
        ("ok, find a cafe because i'm coeliac", ["find a cafe", "i'm coeliac"]),
        ("we keep hens, ducks and geese", ["we keep hens, ducks and geese"]),
        (
            "what gets tar off a pair of white trainers we live right by the new road works",
            ["what gets tar off a pair of white trainers", "we live right by the new road works"],
        ),
    ],
)
def test_clauses_are_cut_from_the_sentence_as_it_was_typed(sentence, clauses):
    assert [sentence[start:end] for start, end in clause_spans(sentence)] == clauses
