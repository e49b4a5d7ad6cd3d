"""Turns bytes into text: UTF-8, unless a byte order mark (BOM) names another encoding."""

import codecs
from functools import lru_cache

# UTF-32's little-endian mark starts with UTF-16's, so it comes first.
_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
)
_CODE_PAGES = """
    cp1250 cp1251 cp1252 cp1253 cp1254 cp1255 cp1256 cp1257 cp874 koi8-r cp866
    cp932 euc-jp gb18030 big5 cp949
""".split()
# A few accented letters fit many code pages. Below this, chardet only guesses among them.
_CONFIDENCE = 0.1


@lru_cache(maxsize=8)
def code_page_of(sample: bytes) -> str:
    """The legacy encoding that bytes which are not UTF-8 are most likely in."""
    import chardet

    guess = chardet.detect(sample, include_encodings=_CODE_PAGES)
    is_sure = guess["confidence"] >= _CONFIDENCE
    return codecs.lookup((is_sure and guess["encoding"]) or "cp1252").name


def bom_and_codec(data: bytes) -> tuple[bytes, str]:
    return next((pair for pair in _BOMS if data.startswith(pair[0])), (b"", "utf-8"))


def decode_text(data: bytes, *, utf8_errors: str = "replace", wide_errors: str = "replace") -> str:
    """Drops the BOM. `wide_errors` is the error handler for UTF-16 and UTF-32."""
    bom, codec = bom_and_codec(data)
    return data[len(bom) :].decode(codec, utf8_errors if codec == "utf-8" else wide_errors)


def valid_text(text: str) -> str:
    """Replaces half of a surrogate pair, as from a cut emoji or a JSON escape.

    No file, database or tokenizer takes one.
    """
    return text.encode(errors="replace").decode()
