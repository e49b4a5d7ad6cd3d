import pytest

from vaultsync.merge.conflict_tags import conflict_lines
from vaultsync.merge.note_merge import fold_copy, fold_markers


def block(ours, theirs, base=None):
    shown = "" if base is None else f"{'|' * 7} SB BASE sha256:b\n{base}"
    return f"{'<' * 7} SB sha256:a\n{ours}{shown}{'=' * 7}\n{theirs}{'>' * 7} SB sha256:c\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("- a\n" + block("- b\n", "- c\n", ""), "- a\n- b\n- c\n"),
        (block("- a 1\n- b\n", "- a\n- b 2\n", "- a\n- b\n"), "- a 1\n- b 2\n"),
        (block("- five\n", "- six\n", "- four\n"), "- five #conflict\n- six #conflict\n"),
        (block("- five\n", "- six\n"), "- five #conflict\n- six #conflict\n"),
        (block("- 2032-05-04: a\n", "- 2032-05-04: b\n"), "- 2032-05-04: a\n- 2032-05-04: b\n"),
        ("- a\n" + block("", "- b\n") + "- z\n", "- a\n- b\n- z\n"),
        (block(block("- a\n", "- b\n", ""), "- c\n", ""), "- a\n- b\n- c\n"),
        ("---\n" + block("tags: [a]\n", "tags: [b]\n") + "---\n", "---\ntags: [a, b]\n---\n"),
        (f"```\n{block('a', 'b')}```\n", f"```\n{block('a', 'b')}```\n"),
    ],
)
def test_fold_markers(text, expected):
    assert fold_markers(text) == expected


def test_a_copy_with_no_base_deletes_nothing():
    text = fold_copy(
        "## A\n- meet Ida at five\n- b\n## B\n", "## A\n- meet Ida at six\n## B\n- c\n"
    )
    assert text == (
        "## A\n- meet Ida at five #conflict\n- meet Ida at six #conflict\n- b\n## B\n- c\n"
    )


def test_folding_a_copy_twice_adds_nothing():
    copy = "- meet Ida at six\n- c\n"
    text = fold_copy("- meet Ida at five\n- b\n", copy)
    assert fold_copy(text, copy) == text


def test_only_real_tags_are_conflicts():
    text = "`#conflict`\n\n- a #conflicted\n- b #conflict\n\n```\nc #conflict\n```\n"
    assert conflict_lines("a.md", text) == [4]


def test_a_conflict_in_an_item_that_parses_as_code_is_listed():
    assert conflict_lines("a.md", "## A\n\n\t- five #conflict\n\t- six #conflict\n") == [3]
