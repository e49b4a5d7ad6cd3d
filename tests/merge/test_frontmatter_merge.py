import pytest

from vaultsync.merge.note_merge import merge_text
from vaultsync.notes.parse import parse_note


def note(block, body="Body.\n"):
    return body if block is None else f"---\n{block}\n---\n{body}"


def merged(*texts):
    base, ours, theirs = texts
    text = merge_text(base, ours, theirs)
    assert text == merge_text(base, theirs, ours)
    return text


def gave_way(typed):
    return f"Body.\n\n- Another device had this in the frontmatter: `{typed}` #conflict\n"


@pytest.mark.parametrize(
    ("base", "ours", "theirs", "expected"),
    [
        ("z: 1 # c\nat: 12:30", "z: 2 # c\nat: 12:30", "z: 1 # c\nat: no", "z: 2 # c\nat: no"),
        (None, "a: 1", "b: 2", "a: 1\nb: 2"),
        (None, "a:", "a: 1", "a: 1"),
        ("a: 1\nb: 1", "b: 1", "a: 1\nb: 2", "b: 2"),
        ("a: 1\nb: 1", "b: 1", "a: 2\nb: 1", "a: 2\nb: 1"),
        ("a: 1\nb: 1", "b: 1\na: 1", "a: 2\nb: 1", "b: 1\na: 2"),
        ("a: 1", "# why\na: 1 # how", "a: 2", "# why\na: 2 # how"),
        ("a: x", 'a: "x"', "a: 'y # z'", "a: 'y # z'"),
        ("a: 1\n\nb: 1", "a: 1\n\nb: 2", "a: 2\n\nb: 1", "a: 2\n\nb: 2"),
        ("tags: [a, b]", "tags: [a, b, c]", "tags: [b, d, c]", "tags: [b, d, c]"),
        ("tags: a", "tags: a, b", "tags: a c", "tags: [a, b, c]"),
        ("aliases: Ida", "aliases: Ida, I B", "aliases: [Ida, S]", "aliases: [Ida, I B, S]"),
        ("x:\n- a", "x:\n- a\n- 'b' # c", "x:\n- a\n- [[P]]", "x:\n- a\n- [[P]]\n- 'b' # c"),
        ("x: []", "x: [1.5]", "x:\n  - b, c", "x:\n  - 1.5\n  - b, c"),
        ("m:\n  a: 1\n  b: 1", "m:\n  a: 2\n  b: 1", "m:\n  a: 1\n  b: 2", "m:\n  a: 2\n  b: 2"),
        ("m: {a: 1}", "m: {a: 2}", "m: {a: 1, b: 2}", "m:\n  a: 2\n  b: 2"),
        ("a: x: y\nb: 1", "a: 'x: y'\nb: 1", "a: x: y\nb: 2", "a: 'x: y'\nb: 2"),
        ("a: 1\nb: 1", "a: x: y\nb: 1", "a: 1\nb: 2", "a: x: y\nb: 2"),
    ],
)
def test_keys_merge_on_their_own(base, ours, theirs, expected):
    assert merged(note(base), note(ours), note(theirs)) == note(expected)


@pytest.mark.parametrize(
    ("base", "stays", "goes"),
    [
        ("due: 2032-01-01", "due: 2032-03-01", "due: 2032-02-01"),
        (None, "private: true", "private: false"),
        (None, "private: 1", "private: off"),
        (None, "local_only: On", "local_only: no"),
        ("a: 1", "a: x: y", "a: 2"),
    ],
)
def test_one_value_stays_and_the_other_becomes_an_entry(base, stays, goes):
    text = merged(note(base), note(stays), note(goes))
    assert text == note(stays, gave_way(goes))
    assert merged(note(base), text, note(goes)) == text


def test_the_value_that_gave_way_is_inert():
    odd = "a: |\n  ${run()} ``[[Link]]` #tag\n  # Heading\n  ---\n  [id: x] <!--"
    entry = parse_note("a.md", merged(note("a: 1"), note("a: z"), note(odd))).entries[-1]
    assert (entry.kind, entry.tags, entry.links, entry.attributes) == (
        "item",
        ("conflict",),
        (),
        (),
    )
    assert "${run()} ``[[Link]]` #tag # Heading --- [id: x] <!--" in entry.text


def test_a_note_stays_private_while_the_other_side_writes_in_it():
    text = merged(note("private: true"), note(None), note("private: true", "Body.\n\nPin.\n"))
    assert text.startswith("---\nprivate: true\n---\n")
    assert "Pin." in text
    assert "`private: false` #conflict" in text


def test_repaired_frontmatter_is_not_made_private():
    text = merged(note("a: x: y"), note("a: x"), note("a: x: y", "Body.\n\nMore.\n"))
    assert text == note("a: x", "Body.\n\nMore.\n")


def test_a_missing_closing_fence_loses_nothing():
    text = merged(note("a: 1\nb: 1"), "---\na: 2\nb: 1\nBody.\n", note("a: 1\nb: 2"))
    assert text == "---\na: 2\nb: 2\nBody.\n"
