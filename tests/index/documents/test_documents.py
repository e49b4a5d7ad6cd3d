import fcntl
import json
import os
import subprocess
import sys
from functools import partial

import pytest

from tests.index.sample_files import LOCK, docx, pdf
from vaultsync import MissingError, VaultError, limits
from vaultsync.tools.tool_registry import call_tool

MANUAL, NO_MODEL = "Home/Kiln.pdf", "model: none"
WRAPPED = "The thermocouple of the kiln must be replaced after two hundred\nfirings at the latest."
FILES = {
    MANUAL: pdf("Kiln manual", f"Care\n{WRAPPED}"),
    "Home/Lease.DOCX": docx("Lease", "The landlord repaints the stairwell every third spring."),
    "Home/Ferry.html": "<meta charset=windows-1252><script>var tracker</script><table><tr>"
    "<td>Île Verte ferry</td><td><p>departs at <b>nine</b></p></td></tr></table>".encode("cp1252"),
    "Home/Hens 2031-03-02.txt": "Hens\r\n\r\nThe coop is treated for mites in April with lime.\r\n"
    "password: Vx9!kq27Lm\r\n".encode("utf-16"),
}


@pytest.fixture(scope="module")
def vault(lasting_vault_of):
    (vault := lasting_vault_of(FILES)).index()
    return vault


def cached(vault):
    files = (vault.root / ".git/vaultsync/cache").rglob("*")
    return b"".join(file.read_bytes() for file in files if file.is_file())


@pytest.mark.parametrize(
    ("question", "place", "words"),
    [
        ("when must the thermocouple be replaced?", f"{MANUAL}, page 2", "two hundred firings"),
        ("who repaints the stairwell?", "Home/Lease.DOCX:1", "every third spring"),
        ("when does the Île Verte ferry depart?", "Home/Ferry.html:1", "ferry | departs at nine"),
        ("when is the coop treated for mites?", "Home/Hens 2031-03-02.txt:1", "in April"),
    ],
)
def test_a_document_is_searched_recalled_and_read(vault, question, place, words):
    hit = vault.search(question)[0]
    assert (hit.place, words in hit.text) == (place, True)
    lines = vault.notes.read(hit.path).text.split("\n")
    assert "\n".join(lines[hit.line - 1 : hit.end_line]) == hit.text
    assert f"({place})" in vault.recall(question).text


def test_the_hook_and_the_command_line_give_the_page(vault):
    def run(*arguments, event=None):
        command = [sys.executable, "-m", "vaultsync", "-C", vault.root, *arguments]
        return subprocess.check_output(command, input=json.dumps(event), text=True)

    prompt = "When must the thermocouple of my kiln be replaced?"
    event = {"hook_event_name": "UserPromptSubmit", "session_id": "s", "prompt": prompt}
    assert f"{MANUAL}, page 2" in run("hook", "claude", "--deadline", "90", event=event)
    assert f"{MANUAL}, page 2" in run("search", "thermocouple")


def test_no_secret_or_script_is_kept_and_no_document_is_written(vault):
    assert b"Vx9!kq27Lm" not in (kept := cached(vault)) and b"tracker" not in kept
    with pytest.raises(VaultError, match="only be searched and read"):
        vault.notes.append("Home/Hens 2031-03-02.txt", "More")


def test_a_document_is_as_private_as_its_place_its_marks_and_its_notes(vault_of):
    hidden = """Personal/a.txt Projects/Move/b.txt Trips/Oslo/deep/c.txt Trips/Rome/d.txt
        Files/linked.txt Files/beside.txt Files/inside.txt Trips/Oslo.assets/e.txt""".split()
    secret = "---\nprivate: true\n---\n"
    files = dict.fromkeys([*hidden, "Files/open.txt"], "The quince jelly set well")
    files |= dict.fromkeys(["Projects/Move.md", "Trips/Rome/index.md", "Files/beside.md"], secret)
    files["Trips/Oslo.md"] = f"{secret}[receipt](../Files/inside.txt)\n"
    files["Home/List.md"] = "- [[linked.txt]] #private\n- [[linked.txt]], [[open.txt]], [[m.txt]]\n"
    files["Files/m.txt"] = "The quince jelly set well\n\nand cost a lot #private"
    (vault := vault_of(files, NO_MODEL)).index()
    assert {hit.path for hit in vault.search("quince", 30, "shared")} == {"Files/open.txt"}
    assert not vault.notes.read("Files/open.txt", audience="shared").private
    for path in (*hidden, "Files/m.txt"):
        assert vault.notes.read(path).private
        for read in (vault.notes.read, vault.notes.attachment):
            with pytest.raises(MissingError):
                read(path, audience="shared")


def test_forgotten_text_is_hidden_and_the_file_is_left(vault_of):
    (vault := vault_of(FILES, NO_MODEL)).index()
    forgot = vault.forget("the thermocouple")
    assert not vault.search("thermocouple") and vault.search("kiln manual")
    assert "thermocouple" not in vault.notes.read(MANUAL).text
    assert (vault.root / MANUAL).read_bytes() == FILES[MANUAL]
    vault.forgetting.undo(forgot.id)
    assert vault.search("thermocouple")[0].page == 2
    assert not vault.search("until")


def test_a_bad_file_is_named_and_read_only_once(vault_of, save):
    bad = {
        "scan.pdf": (pdf(None), "probably scanned"),
        "cover.pdf": (pdf("Survey of the old orchard and its walls", None, None), "2 of 3"),
        "locked.pdf": (pdf("Text", trailer=LOCK), "encrypted"),
        "locked.docx": (b"\xd0\xcf\x11\xe0" + "EncryptedPackage".encode("utf-16-le"), "encrypted"),
        "cut.pdf": (FILES[MANUAL][:40], "broken"),
        "cut.docx": (docx("Text")[:60], "broken"),
        "empty.pdf": (b"", "broken"),
        "binary.txt": (bytes(99), "binary"),
        "long.txt": (b"ab " * limits.DOCUMENT_CHARACTERS, "characters"),
        "huge.pdf": (b"", "bytes"),
    }
    vault = vault_of({}, NO_MODEL)
    save(vault.root, {name: data for name, (data, _) in bad.items()} | {"~$cut.docx": b"x"} | FILES)
    os.truncate(vault.root / "huge.pdf", limits.ATTACHMENT_BYTES + 1)
    told = {one.path: one.message for one in vault.index().problems if one.kind == "skipped"}
    assert told.keys() == bad.keys()
    assert {one.path for one in vault.status().problems if one.level == "error"} >= bad.keys()
    assert [name for name, (_, cause) in bad.items() if cause not in told[name]] == []
    assert vault.search("thermocouple") and vault.search("orchard")

    def results():
        folder = vault.root / ".git/vaultsync/cache/documents"
        return {(file.name, file.stat().st_ino) for file in folder.glob("*.json")}

    before = results()
    save(vault.root, {"scan.pdf": pdf("The gooseberries want netting")})
    (vault.root / MANUAL).unlink()
    vault.index()
    assert (len(before - results()), len(results() - before)) == (2, 1)
    assert vault.search("gooseberries") and not vault.search("thermocouple")


def test_no_read_waits_for_a_busy_worker(vault_of, save):
    vault = vault_of({"Home/Kiln.md": "The kiln is in the barn\n"}, NO_MODEL)
    (folder := vault.root / ".git/vaultsync/cache/documents").mkdir(parents=True, exist_ok=True)
    with (folder / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        save(vault.root, {MANUAL: FILES[MANUAL]})
        vault.refresh()
        assert {hit.path for hit in vault.search("kiln")} == {"Home/Kiln.md"}
        assert any("not been read yet" in one.message for one in vault.status().problems)
    # The first read has both files read, and the second has the long one indexed.
    save(vault.root, {"Home/Log.txt": f"{'x' * 70}.\n" * 2500 + "The glaze crazed."})
    vault.refresh()
    for file in (folder / "lock", vault.root / ".git/vaultsync/state/indexing.lock"):
        vault.search("kiln")
        with file.open("w") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
    assert vault.search("thermocouple") and vault.search("glaze")


def test_the_worker_ends_a_slow_reading_and_goes_on(tmp_path, save):
    save(tmp_path, {"slow.docx": docx(*["a"] * 600_000), MANUAL: FILES[MANUAL]})
    (folder := tmp_path / "read").mkdir()
    program = (
        "import runpy, vaultsync.limits; vaultsync.limits.DOCUMENT_SECONDS = 1;"
        "runpy.run_module('vaultsync.index.documents.worker', run_name='__main__')"
    )
    paths = json.dumps(["slow.docx", MANUAL]).encode()
    subprocess.run([sys.executable, "-c", program, tmp_path, folder], input=paths, check=True)
    causes = sorted(json.loads(file.read_text())["cause"] for file in folder.iterdir())
    assert causes == ["", "reading it took over 1 seconds"]


def test_a_model_finds_and_reads_a_document(vault):
    call = partial(call_tool, vault, room=None, audience="owner")
    hit = call("search", {"query": "thermocouple"})["hits"][0]
    read = call("read_note", {"path": "Kiln.pdf", "line": hit["line"]})
    assert (hit["page"], read["path"]) == (2, MANUAL) and "[Page 2]" in read["text"]
