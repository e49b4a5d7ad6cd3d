import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vaultsync.notes.encoding import NotTextError, decode, encode_like, matching_lines

TEXT = "Crêpes – 4 €\nÆrø\n"


@pytest.mark.parametrize(
    "data",
    [
        *(TEXT.encode(codec) for codec in ("utf-8", "utf-8-sig", "utf-16", "utf-32", "cp1252")),
        codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.replace("\n", "\r").encode(),
        "Crêpes – 4 €\n".encode() + "Ærø\r\n".encode("cp1252"),
    ],
)
def test_read_and_added_to_as_it_was_saved(data):
    assert decode(data) == TEXT
    longer = encode_like(data, TEXT + "Café\n")
    assert longer.startswith(data)
    assert decode(longer) == TEXT + "Café\n"


@pytest.mark.parametrize("data", [TEXT.encode("utf-16-le"), b"\xff\xfea", b"\x89PNG\0\0\0\r"])
def test_what_is_not_text_is_refused(data):
    with pytest.raises(NotTextError):
        decode(data)


@pytest.mark.parametrize(
    ("data", "text", "saved"),
    [
        (b"a\r\nb", "a\nb\nc\n", b"a\r\nb\r\nc\r\n"),
        (b"a\nb\n", "a", b"a"),
        (b"a\nb\r\nc\n", "x\nb\ny\n", b"x\nb\r\ny\n"),
        (b"\xe9\n", "é\n船\n", b"\xe9\n&#33337;\n"),
    ],
)
def test_rewrite(data, text, saved):
    assert encode_like(data, text) == saved


PIECES = st.sampled_from(
    [b"\r", b"\n", b"a", b"\x81", b"\xe9", "船\u2028".encode(), codecs.BOM_UTF8]
)


@given(st.lists(PIECES).map(b"".join) | st.text().map(lambda text: text.encode("utf-16")))
def test_unchanged_text_gives_the_same_bytes(data):
    try:
        text = decode(data)
    except NotTextError:
        return
    assert encode_like(data, text) == data


@given(st.lists(st.text("abc", max_size=2)), st.lists(st.text("abc", max_size=2)), st.booleans())
def test_matched_lines_are_equal_and_never_cross(old, new, is_long):
    old, new = old + ["-"] * 300 * is_long, ["+"] * 300 * is_long + new
    kept = sorted(matching_lines(old, new).items())
    assert all(new[at] == old[was] for at, was in kept)
    assert [was for _, was in kept] == sorted({was for _, was in kept})


def test_a_line_moved_across_a_long_note_disturbs_no_other():
    old = [line for n in range(500) for line in (f"oar {n}", "")]
    assert matching_lines(old, old[2:] + old[:2]).items() >= {(n, n + 2) for n in range(997)}


def test_a_long_repetitive_note_edited_at_both_ends():
    old = ["oar", ""] * 20_000
    assert matching_lines(old, ["top", *old, "end"]) == {at + 1: at for at in range(len(old))}


@pytest.mark.parametrize(
    ("line", "codec"),
    [
        ("Велосипед стоит в подвале у бабушки.", "cp1251"),
        ("Велосипед стоит в подвале у бабушки.", "koi8-r"),
        ("傘は駅のロッカーに入っています。", "shift_jis"),
        ("护照放在书房的第二个抽屉里。", "gbk"),
        ("여권은 서재 두 번째 서랍에 있습니다.", "cp949"),
        ("Η ομπρέλα είναι στο υπόγειο της γιαγιάς.", "cp1253"),
        ("Żółty rower stoi w piwnicy, a klucz leży na półce u sąsiadki.", "cp1250"),
        ("Crème brûlée à côté", "cp1252"),
        ("naïve señor", "cp1252"),
    ],
)
def test_a_legacy_code_page_is_read_and_kept(line, codec):
    data = f"# Things\r\n\r\n- {line}\r\n".encode(codec)
    assert (text := decode(data)) == f"# Things\n\n- {line}\n"
    assert encode_like(data, f"{text}- More\n") == data + b"- More\r\n"
