"""How many tokens a text takes, without a tokenizer. It errs high.

The costs follow the least thrifty of the tokenizers in benchmarks/token_estimate.py.
"""

import re
from functools import lru_cache

# Costs are in tenths of a token, so that they add up exactly.
_TOKEN = 10
_PER_LETTER_PAST_FOUR = 4
_PER_RARE_PAIR = 8
_PER_CAPITAL = 3
_PER_CHARACTER = {"cyrillic": 11, "greek": 14, "kana": 19, "han": 25}

# The 200 commonest pairs of letters in English words. Tokenizers tend to split at the others.
_COMMON_PAIRS = frozenset(
    """
    ab ac ad ag ai ak al am an ap ar as at au av ay ba be bi bl bo br bu ca ce ch ci ck cl co cr
    ct cu da de di do dr ds du ea ec ed ee ef eg el em en ep er es et ev ew ex fa fe ff fi fo fr
    fu ga ge gh gi go gr gu ha he hi ho ht ia ic id ie if ig il im in io ip ir is it iv ke ki la
    ld le li ll lo ls lt lu ly ma me mi mm mo mp na nc nd ne ng ni nn no ns nt ob oc od of ol om
    on oo op or os ot ou ov ow pa pe pi pl po pp pr pt pu qu ra rc rd re rg ri rk rm rn ro rr rs
    rt ru ry sa sc se sh si so sp ss st su ta te th ti tl to tr ts tt tu ty ua uc ue ug ui ul um
    un up ur us ut va ve vi wa we wh wi wo ye
    """.split()
)

# A space joins the word or mark after it, but not a digit.
_PIECE = re.compile(
    r"(?P<id>(?<![A-Za-z])[A-Za-z]*+[0-9][A-Za-z0-9]*+)"
    r"| ?(?![A-Za-z]{1,64}+[0-9])(?P<word>[A-Z]?[a-z]{1,40}|[A-Z]{1,40}(?![a-z]))"
    r"| ?(?P<cyrillic>[а-я]+)|(?P<greek>[ά-ώ]+)|(?P<kana>[ぁ-ー]+)|(?P<han>[一-鿿]+)"
    r"| {2,4}(?= )| ?[!-/:-@\[-`{-~]|.",
    re.DOTALL,
)


def estimate_tokens(text: str) -> int:
    """Lines joined by newlines cost no more than their sum, plus one for each newline."""
    return -(-sum(map(_cost, _PIECE.finditer(text))) // _TOKEN)


def _cost(piece: re.Match[str]) -> int:
    kind = piece.lastgroup
    if kind == "word":
        return _word_cost(piece[kind])
    if kind in _PER_CHARACTER:
        return _PER_CHARACTER[kind] * len(piece[kind])
    if kind is None and piece[0].isascii():
        return _TOKEN
    # No tokenizer needs more than a token for each byte.
    return _TOKEN * len(piece[0].encode(errors="surrogatepass"))


@lru_cache(maxsize=8192)
def _word_cost(word: str) -> int:
    lower = word.lower()
    rare = sum(lower[at : at + 2] not in _COMMON_PAIRS for at in range(len(word) - 1))
    cost = _TOKEN + _PER_LETTER_PAST_FOUR * max(0, len(word) - 4) + _PER_RARE_PAIR * rare
    return min(cost + _PER_CAPITAL * sum(map(str.isupper, word)), _TOKEN * len(word))
