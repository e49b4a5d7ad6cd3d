from datetime import UTC, datetime

import pytest

from vaultsync.errors import VaultError
from vaultsync.settings.config import Settings
from vaultsync.store.history.past_versions import restore_version, version_at
from vaultsync.store.history.revisions import find_revisions, known_paths

TOKEN = "ghp_" + "q7Zr2Lk9x" * 4

FILLER = "".join(f"- steady line {n}\n" for n in range(8))


def day(number):
    return datetime(2026, 1, number, 23, tzinfo=UTC)


def about(word):
    return lambda text: word in text.lower()


def summarised(revisions):
    return [(r.action, r.text, r.before) for r in revisions]


@pytest.fixture
def story(root, commit):
    first = commit({"a[1].md": FILLER + "- Dentist is Dr. Roe\n"}, "2026-01-01")
    commit({"a[1].md": FILLER + "- Dentist is Dr. Lin\n"}, "2026-01-02")
    (root / "a[1].md").rename(root / "菜园.md")
    commit({}, "2026-01-03")
    commit({"菜园.md": FILLER}, "2026-01-04")
    return first


def test_when_it_was_said_changed_and_removed(repo, owner, story):
    revisions = find_revisions(repo, owner, matches=about("dentist"))
    assert summarised(revisions) == [
        ("removed", "Dentist is Dr. Lin", None),
        ("changed", "Dentist is Dr. Lin", "Dentist is Dr. Roe"),
        ("added", "Dentist is Dr. Roe", None),
    ]
    oldest = revisions[-1]
    assert (oldest.path, oldest.line, oldest.commit) == ("a[1].md", 9, story)
    assert (oldest.author, oldest.actor, oldest.when) == ("Sam", None, day(1).replace(hour=12))


@pytest.mark.parametrize("name", ["a[1].md", "菜园.md"])
def test_a_note_is_followed_under_either_name(repo, owner, commit, story, name):
    commit({"a1.md": "- unrelated\n"})
    revisions = find_revisions(repo, owner, note=name, limit=4)
    assert [r.action for r in revisions] == ["removed", "renamed", "changed", "added"]
    assert "Roe" in version_at(repo, owner, name, day(1)).text
    assert version_at(repo, owner, name, story[:8]).path == "a[1].md"
    assert version_at(repo, owner, name, day(9)).text == FILLER


def test_a_period_sees_past_a_backdated_commit(repo, owner, commit, story):
    commit({"b.md": "- replayed\n"}, "2025-06-01")
    revisions = find_revisions(repo, owner, since=day(1), until=day(3))
    assert [r.action for r in revisions] == ["renamed", "changed"]
    assert find_revisions(repo, owner, since=day(20)) == []


def test_our_writes_name_their_actor_and_skip_their_headings(repo, owner, add):
    add("Day.md", "dug", "Log")
    [revision] = find_revisions(repo, owner, note="Day.md")
    assert (revision.text, revision.actor, revision.subject) == ("dug", "tester", "edit")


def test_a_match_may_lie_on_an_entrys_unchanged_line(repo, owner, commit):
    commit({"a.md": "The boiler\nis due in May.\n", "b.md": b"\0\0\0\0\0\1"})
    commit({"a.md": "The boiler\nis due in June.\n"})
    assert [r.action for r in find_revisions(repo, owner, matches=about("boiler"))] == [
        "changed",
        "added",
    ]


def test_a_merge_reports_only_what_it_brought_itself(repo, owner, commit, in_merge_conflict):
    commit({"Plan.md": "- dig deep\n- dig wide\n- then plant\n"})
    texts = sorted(r.text for r in find_revisions(repo, owner, note="Plan.md"))
    assert texts == ["dig", "dig deep", "dig wide", "then plant"]


def test_versions_that_never_were(repo, owner, story):
    with pytest.raises(VaultError, match="no committed version"):
        version_at(repo, owner, "菜园.md", datetime(2020, 1, 1))
    for name in ("deadbeef", "--all", "HEAD:NOW.md"):
        with pytest.raises(VaultError, match="no commit "):
            version_at(repo, owner, "菜园.md", name)


@pytest.mark.parametrize("is_committed", [False, True])
def test_a_deleted_note_comes_back_byte_for_byte(root, repo, git, owner, commit, is_committed):
    data = "---\ntitle: a: b\n---\r\ncafé".encode("utf-16")
    commit({"Old/a.md": data})
    (root / "Old/a.md").unlink()
    if is_committed:
        commit({})
    assert "Old/a.md" in known_paths(repo, owner)
    restore_version(repo, Settings(), "Old/a.md", None, actor="me", audience=owner)
    assert (root / "Old/a.md").read_bytes() == data
    assert git(root, "status", "--porcelain") == ""


def test_restoring_keeps_what_was_uncommitted(
    root, repo, git, save, owner, shared, story, recovered
):
    with pytest.raises(VaultError, match="already"):
        restore_version(repo, Settings(), "菜园.md", None, actor="me", audience=owner)
    with pytest.raises(VaultError, match="owner"):
        restore_version(repo, Settings(), "菜园.md", story, actor="me", audience=shared)
    save(root, {"菜园.md": "staged\n"})
    git(root, "add", "-A")
    save(root, {"菜园.md": "typed\n"})
    version = restore_version(repo, Settings(), "菜园.md", day(1), actor="me", audience=owner)
    assert (version.path, version.commit) == ("菜园.md", story)
    assert git(root, "show", "HEAD:菜园.md") == version.text
    assert git(root, "status", "--porcelain") == ""
    assert set(recovered()) == {b"staged\n", b"typed\n"}


def test_shared_sees_public_history_without_subjects(root, repo, commit, shared, story):
    (root / "菜园.md").unlink()
    commit({})
    revisions = find_revisions(repo, shared, matches=about("dentist"))
    assert [r.subject for r in revisions] == [""] * 3
    assert "菜园.md" in known_paths(repo, shared)
    assert version_at(repo, shared, "菜园.md", story).text == FILLER + "- Dentist is Dr. Roe\n"


OPEN, CLOSED = FILLER + "- the secret\n", "---\nprivate: true\n---\n"


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize(
    "now",
    [
        {"a.md": CLOSED + OPEN},
        {"a.md": "---\nbad: yaml: here\n---\n" + OPEN},
        {"Journal/b.md": OPEN},
        {"Journal/b.md": "Wholly rewritten.\n"},
    ],
)
def test_a_note_that_became_private_has_no_past(
    root, repo, commit, save, shared, now, is_committed
):
    first = commit({"a.md": OPEN})
    (root / "a.md").unlink()
    commit(now) if is_committed else save(root, now)
    assert {r.path for r in find_revisions(repo, shared, limit=99)} <= set(
        known_paths(repo, shared)
    )
    assert not {"a.md", "Journal/b.md", "USER.md"} & set(known_paths(repo, shared))
    errors = set()
    for path in ("a.md", "Journal/b.md", "never.md"):
        assert find_revisions(repo, shared, note=path) == []
        with pytest.raises(VaultError) as refusal:
            version_at(repo, shared, path, first)
        errors.add(str(refusal.value).replace(path, ""))
    assert len(errors) == 1


@pytest.mark.parametrize(
    ("then", "now"),
    [
        (OPEN, {"a.md": FILLER + "- the secret #private\n"}),
        (OPEN, {"a.md": FILLER + "- quite other words #private\n"}),
        (OPEN, {"a.md": FILLER, "Journal/b.md": "- the secret\n"}),
        (FILLER + "- keys #private\n  - the secret\n", {"a.md": FILLER}),
    ],
)
def test_an_entry_that_was_or_is_private_is_hidden(repo, commit, shared, then, now):
    first = commit({"a.md": then})
    commit(now)
    assert "secret" not in str(find_revisions(repo, shared, limit=99))
    assert version_at(repo, shared, "a.md", first).text == FILLER


def test_a_note_that_was_private_keeps_that_past_hidden(root, repo, commit, shared):
    first = commit({"Journal/a.md": OPEN, "b.md": CLOSED + "- a secret\n"})
    (root / "Journal/a.md").unlink()
    commit({"a.md": FILLER, "b.md": "- open\n"})
    shown = str(find_revisions(repo, shared, limit=99))
    assert "secret" not in shown and "Journal" not in shown
    for path in ("a.md", "b.md"):
        with pytest.raises(VaultError, match="no committed version"):
            version_at(repo, shared, path, first)


def test_a_query_finds_every_form_of_its_words_among_many_lines(vault_of):
    lines = [
        "(Ladders), mended!",
        "Mend the ladder's rung",
        "A ladder alone",
        "Will you come?",
        "Ask Will about 10.0.0.12",
        "明天去菜园浇水",
    ]
    vault = vault_of({"Yard.md": "".join(f"- {line}\n" for line in lines)})
    queries = {"mending ladder": lines[:2], "Will 10.0.0.12": lines[4:5], "菜园": lines[5:]}
    for query, expected in queries.items():
        assert [revision.text for revision in vault.history(query)] == expected


def test_history_is_masked_and_restore_is_not(root, repo, commit, owner, shared):
    first = commit({"Work/a.md": f"- Deploy with {TOKEN}\n"})
    commit({"Work/a.md": "- Moved\n"})
    for audience in (owner, shared):
        shown = repr(find_revisions(repo, audience))
        shown += version_at(repo, audience, "Work/a.md", first).text
        assert shown.count("Deploy with (secret)") == 3 and TOKEN not in shown
        assert find_revisions(repo, audience, matches=lambda text: "q7Zr" in text) == []
    version = restore_version(repo, Settings(), "Work/a.md", first, actor="a", audience=owner)
    assert TOKEN not in version.text and TOKEN in (root / "Work/a.md").read_text()
