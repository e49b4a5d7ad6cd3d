import json
import os
import shutil

import pytest

from tests.helpers import wait_until
from vaultsync import Vault, limits

NOTES = {
    "Shed.md": "- The ladder hangs by the [[Pump]]\n",
    "Pump.md": "Prime it with rainwater.\n",
    "Garden/Beds.md": "- Garlic in the north bed\n",
}


def found(vault, query):
    return [hit.path for hit in vault.search(f'"{query}"')]


def found_anew(root, query, **options):
    with Vault(root, **options) as vault:
        return found(vault, query)


def cache_of(vault):
    return vault.root / ".git/vaultsync/cache/index"


def edit_manifest(cache, **changes):
    file = cache / "manifest.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))


def zero_unnoticed(cache, pattern):
    """As a failing disk would: the size and the time stay."""
    for file in cache.glob(f"shard-*/{pattern}"):
        status = file.stat()
        file.write_bytes(bytes(status.st_size))
        os.utime(file, ns=(status.st_atime_ns, status.st_mtime_ns))


DAMAGE = {
    "missing": lambda cache: shutil.rmtree(cache.parent),
    "outdated": lambda cache: edit_manifest(cache, layout=0),
    "of another model": lambda cache: edit_manifest(cache, model="other"),
    "manifest misshapen": lambda cache: edit_manifest(cache, files=[1]),
    "manifest garbled": lambda cache: (cache / "manifest.json").write_bytes(b"\xff{"),
    "list of files lost": lambda cache: next(cache.glob("files-*")).unlink(),
    "list of files emptied": lambda cache: next(cache.glob("files-*")).write_text("{}"),
    "shard lost": lambda cache: shutil.rmtree(next(cache.glob("shard-*"))),
    "vectors cut": lambda cache: next(cache.glob("*/vectors.npy")).write_bytes(b""),
    "rows zeroed": lambda cache: zero_unnoticed(cache, "rows.npy"),
    "postings zeroed": lambda cache: zero_unnoticed(cache, "*.seg"),
    "links zeroed": lambda cache: zero_unnoticed(cache, "links.json"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_index_rebuilds_by_itself(vault_of, damage):
    vault = vault_of(NOTES)
    before = vault.search("ladder"), vault.entity("Pump")
    vault.close()
    DAMAGE[damage](cache_of(vault))
    totals = []
    with Vault(vault.root, progress=lambda label, done, total: totals.append(total)) as again:
        assert (again.search("ladder"), again.entity("Pump")) == before
    assert set(totals) == {len(NOTES)}


def test_the_cache_can_be_deleted_under_an_open_vault(vault_of):
    vault = vault_of(NOTES)
    assert found(vault, "ladder") == ["Shed.md"]
    shutil.rmtree(cache_of(vault).parent)
    assert found(vault, "garlic") == ["Garden/Beds.md"]
    written = vault.log("Oiled the ladder")
    assert set(found(vault, "ladder")) == {"Shed.md", written.path}


def test_a_vault_with_no_room_for_a_cache_is_still_searched(vault_of, save):
    vault = vault_of(NOTES)
    shutil.rmtree(vault.root / ".git/vaultsync/cache", ignore_errors=True)
    save(vault.root, {".git/vaultsync/cache": "not a folder"})
    assert found(vault, "ladder") == ["Shed.md"]


def test_only_changed_notes_are_read_again(vault_of, save):
    notes = {f"{n}.md": f"- First line\n- Crate {n}\n" for n in range(40)}
    root, steps = vault_of(notes).root, []

    def progress(label, done, total):
        if label == "Indexing notes":
            steps.append((done, total))

    assert found_anew(root, "crate 7", progress=progress) == ["7.md"]
    assert steps == [(done, 40) for done in range(41)]
    steps.clear()
    save(root, {"7.md": "- Barrel 7\n", "8.md": notes["8.md"]})
    (root / "9.md").unlink()
    assert found_anew(root, "barrel", progress=progress) == ["7.md"]
    assert found_anew(root, "crate 7", progress=progress) == []
    assert found_anew(root, "crate 9", progress=progress) == []
    assert steps == [(0, 1), (1, 1)]
    with Vault(root, progress=progress) as vault:
        vault.index(rebuild=True)
    assert steps[-1] == (39, 39)


def test_many_small_updates_answer_as_a_rebuild_does(vault_of):
    vault = vault_of(NOTES | {"Long.md": "".join(f"- Crate {n}\n" for n in range(90))})
    for n in range(12):
        vault.log(f"Mended rung {n} of the ladder by the [[Pump]]", date=f"2031-01-0{n % 5 + 1}")
        assert len(found(vault, "mended")) == min(n + 1, 10)
    assert len(list(cache_of(vault).glob("shard-*"))) <= 4
    before = vault.search("ladder rung 3", 30), vault.entity("Pump"), vault.status().entries
    entries = vault.index(rebuild=True).entries
    assert (vault.search("ladder rung 3", 30), vault.entity("Pump"), entries) == before


def test_hundreds_of_changes_are_each_read_once(vault_of, save):
    notes = {f"{n}.md": f"- Crate {n}\n" for n in range(250)}
    vault, totals = vault_of(NOTES), []
    for change in (notes, {"Shed.md": "- A crate\n"}):
        vault.refresh()
        save(vault.root, change)
    (vault.root / "7.md").unlink()
    vault.refresh()
    with Vault(vault.root, progress=lambda label, done, total: totals.append(total)) as anew:
        assert len(anew.search('"crate"', 999)) == 250
    assert totals == [] and len(list(cache_of(vault).glob("files-*"))) == 1


def test_every_row_of_a_long_build_keeps_its_own_text_and_meaning(vault_of):
    lines = [f"- Crate {n}\n" for n in range(2500)]
    lines[2100] = "- The puppy chewed a slipper\n"
    hit = vault_of({"Long.md": "".join(lines)}).search("dog")[0]
    assert (hit.line, hit.text) == (2101, "The puppy chewed a slipper")


def test_an_edit_that_keeps_size_and_time_is_seen(vault_of, save):
    root = vault_of(NOTES).root
    assert found_anew(root, "ladder") == ["Shed.md"]
    status = (root / "Shed.md").stat()
    save(root, {"Shed.md": NOTES["Shed.md"].replace("ladder", "bucket")})
    os.utime(root / "Shed.md", ns=(status.st_atime_ns, status.st_mtime_ns))
    assert found_anew(root, "bucket") == ["Shed.md"]


def test_an_open_vault_follows_outside_edits(vault_of, save):
    vault = vault_of(NOTES)
    root = vault.root
    # The second read starts the watching.
    assert found(vault, "scythe") == found(vault, "scythe") == []
    save(root, {"Shed.md": "- A scythe\n"})
    wait_until(lambda: found(vault, "scythe") == ["Shed.md"])
    save(root, {"New/Deep/Barn.md": "- A harrow\n"})
    wait_until(lambda: found(vault, "harrow") == ["New/Deep/Barn.md"])
    (root / "New").rename(root / "Old")
    wait_until(lambda: found(vault, "harrow") == ["Old/Deep/Barn.md"])
    save(root, {"Old/Deep/Barn.md": "- A plough\n"})
    wait_until(lambda: found(vault, "plough") == ["Old/Deep/Barn.md"])
    shutil.rmtree(root / "Old")
    wait_until(lambda: found(vault, "plough") == [])
    save(root, {"vaultsync.yaml": "exclude: [Shed.md]\n"})
    assert found(vault, "scythe") == []


def test_only_the_note_of_an_editors_files_is_indexed(vault_of, save):
    vault = vault_of(NOTES)
    for word in ("skis", "tent", "sledge"):
        assert found(vault, word) == []
        save(vault.root, {"loft.md.tmp": word})
        (vault.root / "loft.md.tmp").rename(vault.root / "loft.md")
    others = [".loft.md.swp", "loft.md~", ".#loft.md", ".trash/loft.md", "node_modules/a/b.md"]
    save(vault.root, dict.fromkeys(others, "sledge"))
    wait_until(lambda: found(vault, "sledge") == ["loft.md"])
    assert found_anew(vault.root, "sledge") == ["loft.md"]


def test_paths_that_git_quotes(vault_of, save):
    paths = ['12" pipe.md', "菜园.md", "-n.md", "a[1].md"]
    vault = vault_of(dict.fromkeys(paths, "Copper\n"))
    assert sorted(found(vault, "copper")) == sorted(paths)
    assert sorted(change.path for change in vault.history("copper")) == sorted(paths)
    save(vault.root, dict.fromkeys(paths, "Brass\n"))
    wait_until(lambda: sorted(found(vault, "brass")) == sorted(paths))
    for path in paths:
        (vault.root / path).unlink()
    wait_until(lambda: found(vault, "brass") == [])


def test_symlinks_are_skipped_and_reported(vault_of, save, tmp_path):
    vault = vault_of(NOTES)
    save(tmp_path, {"outside.md": "A second ladder\n"})
    links = {
        "dangling.md": "nowhere.md",
        "loop.md": "loop.md",
        "leaves.md": tmp_path / "outside.md",
        "Elsewhere": tmp_path,
        "Garden/Up": "..",
    }
    for path, target in links.items():
        (vault.root / path).symlink_to(target)
    assert found(vault, "ladder") == ["Shed.md"]
    status = vault.status()
    assert not status.ok
    assert {problem.path for problem in status.problems if "symlink" in problem.message} == set(
        links
    )


def test_an_unreadable_note_is_reported_and_stops_no_other(vault_of, save):
    vault = vault_of(NOTES)
    bad = {"Photo.md": b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR" + bytes(200)}
    save(vault.root, bad | {"Huge.md": "ladder " * (limits.NOTE_BYTES // 7 + 1)})
    assert found(vault, "ladder") == ["Shed.md"]
    skipped = [problem for problem in vault.status().problems if problem.kind == "skipped"]
    assert [problem.path for problem in skipped] == ["Huge.md", "Photo.md"]
    assert all("exclude" in problem.remedy for problem in skipped)
    save(vault.root, {"vaultsync.yaml": "exclude: [Huge.md, 'Ph*.md']\n"})
    assert vault.status().ok


ALIASES = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))


@pytest.mark.parametrize(
    "front",
    ["title: Kiln: second firing\n", "- a\n- list\n", "date: 2031-02-30\n", f"a: &a0 x\n{ALIASES}"],
)
def test_bad_frontmatter_warns_and_the_body_is_found(vault_of, front):
    text = f"---\n{front}---\nCone six.\n"
    vault = vault_of({"Kiln.md": text})
    assert [hit.line for hit in vault.search('"cone six"')] == [text.count("\n")]
    warning = next(problem for problem in vault.status().problems if problem.path == "Kiln.md")
    assert 2 <= warning.line < text.count("\n") - 1
    assert (vault.root / "Kiln.md").read_text() == text


def test_deep_nesting_is_still_found(vault_of):
    lists = "".join(f"{'  ' * depth}- level{depth}\n" for depth in range(200))
    vault = vault_of({"Lists.md": lists, "Quotes.md": "> " * 5000 + "bottom\n"})
    assert set(found(vault, "level199")) == {"Lists.md"}
    assert found(vault, "bottom") == ["Quotes.md"]
