"""Bytes to text, by the byte order mark."""

import pytest

from vaultsync.disk.decoding import decode_text


@pytest.mark.parametrize("codec", ["utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"])
def test_the_byte_order_mark_names_the_encoding_and_is_dropped(codec):
    assert decode_text("\ufeffcafé".encode(codec)) == "café"


def test_bad_bytes_are_replaced_unless_the_caller_says_otherwise():
    assert decode_text(b"caf\xe9") == decode_text(b"\xff\xfec\0a\0f\0\xe9") == "caf\ufffd"
    assert decode_text(b"caf\xe9", utf8_errors="surrogateescape") == "caf\udce9"
    with pytest.raises(UnicodeDecodeError):
        decode_text(b"\xff\xfec", wide_errors="strict")
