"""The weight of each signal, as printed by benchmarks/fit_weights.py. See docs/ranking.md."""

WEIGHTS = {
    "words": 0.65,
    "words_around": 0.84,
    "words_in_note": 1.76,
    "meaning": 0.99,
    "meaning_around": 3.04,
    "near_words": 1.73,
    "near_words_with_previous": 1.95,
    "near_words_around": 2.86,
    "answers_a_match": 1.86,
    "entity": 2.59,
    "date": 1.46,
    "date_or_soon_after": 1.87,
    "tells_when": 2.05,
    "asks": -0.58,
}
