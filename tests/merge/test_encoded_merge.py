import unicodedata

import pytest

from vaultsync.merge.note_merge import merge_text
from vaultsync.merge.three_way import merge_encoded

BASE, OURS, THEIRS = "- café\n- b\n", "- café\n- b\n- né\n", "- café 2\n- b\n"
BOTH = "- café 2\n- b\n- né\n"
STYLES = {
    "crlf": lambda text: text.replace("\n", "\r\n").encode(),
    "cr": lambda text: text.replace("\n", "\r").encode(),
    "bom": lambda text: text.encode("utf-8-sig"),
    "utf-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "1252": lambda text: text.encode("cp1252"),
}


def merged(base, ours, theirs):
    data = merge_encoded(base, ours, theirs, merge_text)
    assert data == merge_encoded(base, theirs, ours, merge_text)
    return data


@pytest.mark.parametrize("style", STYLES.values(), ids=STYLES)
def test_the_way_a_file_is_saved_merges_apart_from_its_words(style):
    assert merged(style(BASE), style(OURS), style(THEIRS)) == style(BOTH)
    assert merged(BASE.encode(), style(BASE), THEIRS.encode()) == style(THEIRS)
    assert merged(BASE.encode(), style(OURS), THEIRS.encode()) == style(BOTH)
    assert merged(style(BASE), OURS.encode(), style(THEIRS)) == BOTH.encode()


def test_mixed_line_endings_stay():
    assert merged(b"a\nb\r\nc\n", b"A\nb\r\nc\n", b"a\nb\r\nC\n") == b"A\nb\r\nC\n"


def test_a_character_that_the_encoding_lacks_stays_itself():
    data = merged(BASE.encode(), BASE.encode("cp1252"), f"{BASE}- 船\n".encode())
    assert data == f"{BASE}- 船\n".encode()


def test_binary_data_is_not_merged():
    assert merged(b"a\n", b"\0\0\1", b"b\n") is None
    assert merged(b"a\n", b"\0\0\1", b"a\n") == b"\0\0\1"


def test_decomposed_accents_are_no_edit():
    decomposed = unicodedata.normalize("NFD", BASE).encode()
    assert merged(BASE.encode(), decomposed, THEIRS.encode()) == THEIRS.encode()
