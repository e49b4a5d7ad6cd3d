import pytest

from vaultsync.notes.frontmatter import as_list, read_frontmatter


def test_lines_count_from_the_top_of_the_note():
    front = read_frontmatter("---  \n\n# why\nberth: 7\nat: 06:45\n---\n\n---\nlater: no\n---\n")
    assert (front.start, front.end, front.error) == (1, 6, None)
    assert [(f.key, f.value, f.line) for f in front.fields] == [
        ("berth", "7", 4),
        ("at", "06:45", 5),
    ]


@pytest.mark.parametrize("text", ["", "Tar.\n---\na: b\n---\n", "---\nJust a rule.\n"])
def test_no_frontmatter(text):
    front = read_frontmatter(text)
    assert (front.fields, front.end, front.error) == ((), 0, None)


@pytest.mark.parametrize(
    ("block", "line", "cause"),
    [
        ("a: 1\ntitle: Hull: spring\n---", 3, "not allowed"),
        ("- oar\n- keel\n---", 2, "key: value"),
        ("a: 1\ndue: 2033-04-31\n---", 3, "not a date"),
        ("a: 'open\nb: 2\n---", 2, "end of stream"),
        ("a: 1\nb: \x07\n---", 3, "control character"),
        ("a: 1", 1, "no closing"),
    ],
)
def test_bad_frontmatter_names_its_line(block, line, cause):
    error = read_frontmatter(f"---\n{block}\nTar.\n").error
    assert error[0] == line
    assert cause in error[1]


@pytest.mark.parametrize(
    ("text", "items"),
    [
        ('["rope", "sail, old"]', ["rope", "sail, old"]),
        ("['rope', 'sail']", ["rope", "sail"]),
        (" rope,, sail ", ["rope", "sail"]),
        ("[[Ida]], [[Per]]", ["[[Ida]]", "[[Per]]"]),
        ('["\\ud800"]', ["?"]),
        ("[]", []),
    ],
)
def test_lists_sent_as_text(text, items):
    assert as_list(text) == items
