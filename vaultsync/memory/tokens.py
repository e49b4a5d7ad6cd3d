"""How many tokens a text takes, without a tokenizer. It errs high."""

import re

_PIECE = re.compile(r" ?[A-Za-z]{1,4}|.", re.DOTALL)


def estimate_tokens(text: str) -> int:
    pieces = _PIECE.findall(text)
    return sum(1 if piece.isascii() else len(piece.encode(errors="replace")) for piece in pieces)
