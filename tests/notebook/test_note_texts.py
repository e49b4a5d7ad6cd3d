import codecs

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from tests.vault_helpers import is_committed, read
from vaultsync import MissingError, StaleError, VaultError

PATH = "Guides/Pump.md"
TOKEN = "ghp_" + "a1B2c3D4e5" * 4
MIXED = """\
---
shelf: B2
price: hush 900 #private
# hush, a comment
---
# Pump

- Prime it first
  - hush the key is under it #private
- Oil it yearly

## Hush money #private

hush: paid in cash

| hush | b |
|---|---|
| hush | 2 |

## Spares

- Gasket
- hush belt #private
"""
PUBLIC = """\
---
shelf: B2
---
# Pump

- Prime it first
- Oil it yearly

## Spares

- Gasket
"""


def change(vault, old, new, audience="owner"):
    note = vault.notes.read(PATH, audience=audience)
    assert old in note.text
    text = note.text.replace(old, new)
    return vault.notes.replace(PATH, text, version=note.version, audience=audience)


def refusal(call, *arguments, **options):
    with pytest.raises(VaultError) as raised:
        call(*arguments, **options)
    return type(raised.value), str(raised.value)


def test_each_audience_reads_its_own_text(keyword_vault_of, save):
    vault = keyword_vault_of({PATH: MIXED})
    assert vault.notes.read("Guides/Pump").text == MIXED
    note = vault.notes.read(PATH, audience="shared")
    assert (note.text, note.title) == (PUBLIC, "Pump")
    save(vault.root, {PATH: MIXED.replace("900", "950")})
    assert vault.notes.read(PATH, audience="shared").version == note.version


@pytest.mark.parametrize(
    "content",
    ["---\nprivate: true\n---\nx\n", "---\na: b: c\n---\nx\n", "#private\n\nx\n", b"\0\0\0\1"],
)
def test_a_private_note_looks_missing(keyword_vault_of, content):
    empty, vault = keyword_vault_of({}), keyword_vault_of({PATH: content})
    for method in ("read", "links", "backlinks", "versions"):
        there, absent = (getattr(each.notes, method) for each in (vault, empty))
        assert refusal(there, PATH, audience="shared") == refusal(absent, PATH, audience="shared")
    assert (
        refusal(vault.notes.replace, PATH, "y", version="1", audience="shared")[0] is MissingError
    )
    assert vault.notes.list("Guides", audience="shared") == []
    refusal(vault.notes.append, PATH, "y", audience="shared")


def test_facts_are_read_as_the_book_has_them(vault):
    vault.facts.add("Atlas deploys from main")
    path = vault.facts.add("The heron nests by the weir", personal=True).path
    vault.facts.forget(vault.facts.add("The kiln is in the shed").id)
    assert "heron" in vault.notes.read(path).text
    shared = vault.notes.read(path, audience="shared").text
    assert "Atlas" in shared and "heron" not in shared and "sealed" not in shared
    assert any("heron" in version.diff for version in vault.notes.versions(path))
    assert vault.notes.versions(path, audience="shared") == []
    assert refusal(vault.notes.read, "Facts/retired.md", audience="shared")[0] is MissingError
    assert "as facts" in refusal(vault.notes.append, path, "- 2031-01-01: x")[1]


def test_the_people_index_does_not_name_someone_private(vault, save):
    vault.add_entity("Ida Roe")
    path = vault.add_entity("Tom Lin").path
    save(vault.root, {path: "---\nprivate: true\n---\n"})
    vault.refresh([path])
    text = vault.notes.read("People/index.md", audience="shared").text
    assert "Ida" in text and "Tom" not in text


def test_a_shared_replace_keeps_hidden_lines_in_place(keyword_vault_of):
    vault = keyword_vault_of({PATH: MIXED})
    change(vault, "Prime it first", "Prime it twice", "shared")
    assert read(vault, PATH) == MIXED.replace("first", "twice")
    change(vault, "yearly\n", "yearly\n\nAsk Ida.\n", "shared")
    assert "Ask Ida." in vault.notes.read(PATH, audience="shared").text


def test_a_shared_append_stays_out_of_a_private_section(keyword_vault_of):
    vault = keyword_vault_of({PATH: "Open words.\n\n## Hush #private\n\nhush\n"})
    vault.notes.append(PATH, "More words.", audience="shared")
    assert vault.notes.read(PATH, audience="shared").text == "Open words.\n\nMore words.\n"
    assert read(vault, PATH).endswith("## Hush #private\n\nhush\n")


@settings(max_examples=30, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(
    st.lists(st.sampled_from([*PUBLIC.split("\n"), "```", "`", "# New", "> x", "word"]), min_size=1)
)
def test_no_shared_replace_drops_or_reveals(keyword_vault_of, lines):
    vault = keyword_vault_of({PATH: MIXED})
    version = vault.notes.read(PATH, audience="shared").version
    try:
        vault.notes.replace(PATH, "\n".join(lines), version=version, audience="shared")
    except VaultError:
        assert read(vault, PATH) == MIXED
    hidden = [line for line in MIXED.split("\n") if "hush" in line.lower()]
    assert [line for line in read(vault, PATH).split("\n") if "hush" in line.lower()] == hidden
    assert "hush" not in vault.notes.read(PATH, audience="shared").text.lower()


def test_shared_cannot_widen_its_room(keyword_vault_of):
    vault = keyword_vault_of({"Rooms/club.md": "---\ntype: room\naudience: shared\n---\n"})
    assert "may not" in refusal(vault.notes.append, "Rooms/club.md", "x", audience="shared")[1]


def test_a_masked_secret_survives_a_replace(keyword_vault_of, save):
    vault = keyword_vault_of({PATH: "x\n"})
    save(vault.root, {PATH: f"- Old line\n- token {TOKEN}\n"})
    assert TOKEN not in vault.notes.read(PATH).text
    change(vault, "Old", "New")
    assert read(vault, PATH) == f"- New line\n- token {TOKEN}\n"
    assert "would lose" in refusal(change, vault, "token", "#not-a-secret")[1]


@pytest.mark.parametrize(
    ("bom", "codec", "end"),
    [
        (b"", "utf-8", "\r\n"),
        (codecs.BOM_UTF8, "utf-8", "\n"),
        (b"", "cp1252", "\r\n"),
        (codecs.BOM_UTF16_LE, "utf-16-le", "\r\n"),
    ],
)
def test_writes_keep_how_the_file_is_saved(keyword_vault_of, bom, codec, end):
    def saved(text):
        return bom + text.replace("\n", end).encode(codec)

    vault = keyword_vault_of({PATH: saved("## A\n\n- café\n\n## B\n\n- two\n")})
    vault.notes.append(PATH, "- thé\r\n", "## A")
    change(vault, "two", "three")
    assert (vault.root / PATH).read_bytes() == saved("## A\n\n- café\n- thé\n\n## B\n\n- three\n")
    assert is_committed(vault)


@pytest.mark.parametrize("committed", [True, False])
def test_a_stale_replace_says_what_changed(keyword_vault_of, save, committed):
    vault = keyword_vault_of({PATH: "- one\n"})
    if not committed:
        save(vault.root, {PATH: "- one\n- typed\n"})
    note = vault.notes.read(PATH)
    vault.notes.append(PATH, "- meanwhile")
    with pytest.raises(StaleError, match=r"\+- meanwhile"):
        vault.notes.replace(PATH, note.text + "- mine\n", version=note.version)
    with pytest.raises(StaleError, match="exists already"):
        vault.notes.replace(PATH, "- mine\n", version=None)
    assert "mine" not in read(vault, PATH)


def test_a_write_gives_the_next_version(vault):
    first = vault.notes.replace(PATH, "One", version=None)
    second = vault.notes.replace(PATH, "Two", version=first.version)
    assert (read(vault, PATH), second.version) == ("Two\n", vault.notes.read(PATH).version)
    assert not vault.notes.replace(PATH, "Two\n", version=second.version).changed


def test_the_rules_hold(keyword_vault_of):
    vault = keyword_vault_of({}, "hot:\n  cap: 200")
    task = vault.tasks.add("Oil the pump")
    note = vault.notes.read(task.path)
    broken = note.text.replace("state: open", "state: maybe")
    assert "state" in refusal(vault.notes.replace, task.path, broken, version=note.version)[1]
    assert "GitHub token" in refusal(vault.notes.append, PATH, TOKEN)[1]
    assert "200" in refusal(vault.notes.append, "MEMORY.md", "- 2031-01-01: " + "pump " * 99)[1]
    assert "generated" in refusal(vault.notes.append, "Views/Tasks.md", "x")[1]


def test_written_text_is_not_run_and_the_owners_code_stays(keyword_vault_of):
    own = "Count: ${count()}\n\n```space-lua\nx = 1\n```\n\n```sh\necho ${HOME}\n```\n"
    vault = keyword_vault_of({PATH: own})
    vault.notes.append(PATH, "${evil()}\n\n```space-lua\nevil()\n```")
    assert read(vault, PATH) == own + "\n$\\{evil()}\n\n```text space-lua\nevil()\n```\n"
    change(vault, "evil()}", "evil()} again")
    assert "\n$\\{evil()} again\n" in read(vault, PATH)
    assert "editor runs" in refusal(change, vault, "x = 1", "evil()")[1]
    unfenced = ("```sh\necho ${HOME}\n```", "echo ${HOME}")
    assert "editor runs" in refusal(change, vault, *unfenced)[1]


def test_paths_out_of_reach(keyword_vault_of, tmp_path):
    files = {".obsidian/x.md": "x", "Old/x.md": "x"}
    vault = keyword_vault_of({PATH: "x", **files}, "exclude: [Old]")
    (tmp_path / "out.md").write_text("x")
    (vault.root / "Link").symlink_to(tmp_path)
    (vault.root / "Guides/link.md").symlink_to(tmp_path / "out.md")
    outside = ["../out.md", "/out.md", "Guides/../../out.md", "Link/out.md", "Guides/link.md"]
    for path in [*outside, *files, ".git/x.md", "vaultsync.yaml", "", "a\x00.md", "x" * 300]:
        for method in (vault.notes.read, vault.notes.versions, vault.notes.attachment):
            assert refusal(method, path)[0] is MissingError, path
        refusal(vault.notes.append, path, "y")
        refusal(vault.notes.replace, path, "y", version=None)
        assert (tmp_path / "out.md").read_text() == "x"
        assert path not in [note.path for note in vault.notes.list()]


def test_of_what_git_ignores_only_notes_are_read_and_only_by_the_owner(keyword_vault_of):
    vault = keyword_vault_of({".gitignore": "Keys/\n", "Keys/k.md": "x", "Keys/k.png": "x"})
    assert vault.notes.read("Keys/k.md").text == "x"
    assert refusal(vault.notes.read, "Keys/k.md", audience="shared")[0] is MissingError
    assert refusal(vault.notes.attachment, "Keys/k.png")[0] is MissingError
    refusal(vault.notes.append, "Keys/k.md", "y")
    refusal(vault.notes.append, "Keys/new.md", "y")


def test_a_local_only_note_is_the_owners(keyword_vault_of):
    vault = keyword_vault_of({"TOOLS.md": "- ssh pump\n"}, "local_only: [TOOLS.md]")
    vault.notes.append("TOOLS.md", "- ssh kiln")
    assert vault.notes.read("TOOLS.md").text == "- ssh pump\n- ssh kiln\n"
    assert refusal(vault.notes.read, "TOOLS.md", audience="shared")[0] is MissingError
