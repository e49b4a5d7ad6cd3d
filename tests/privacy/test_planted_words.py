"""A marker in each kind of private place, and every read that the shared audience has."""

import shlex

from click.testing import CliRunner

from tests.vault_helpers import places_with
from vaultsync import VaultError
from vaultsync.cli.root import main

# Reads ask for the kiln and for Maya, so that no marker is an echo of the question.
MARK = "zzq"
FILES = {
    "People/Maya.md": "- Fires the kiln\n- Kiln zzqentry #private\n  - Kiln zzqchild\n",
    "Personal/Health/Zzqname.md": "Kiln zzqpersonal with [[Maya]] and [[Zzqlink]]\n",
    "Personal/Tasks.md": "- [ ] Kiln zzqtodo\n",
    "Personal/Mail/2031-03-20.md": "- Kiln zzqmail\n",
    "Personal/Calendar/2031-03-20.md": "- Kiln zzqcalendar\n",
    "People/Zzqperson.md": "---\nprivate: true\nfriend: Maya\n---\nKiln zzqflagged\n",
    "Work/Broken.md": "---\ntitle: a: b\n---\nKiln zzqbroken\n",
    "Work/Pay/Slip.md": "Kiln zzqlisted\n",
    "Work/Later.md": "Kiln zzqlater\n",
    "Work/Once.md": "---\nprivate: true\n---\nKiln zzqonce\n",
}
LATER = {
    "Work/Later.md": "---\nprivate: true\n---\nKiln zzqlater\n",
    "Work/Once.md": "Kiln, now in the open\n",
    "Work/Unsaved.md": "- Kiln zzqunsaved [[Zzqnowhere]] #private\n",
}
PLACES = """entry child name personal link todo mail calendar person flagged broken listed later
once unsaved journal user hot moved fact observed window said blocked asked task evidence hidden
project brief run result draft body decision option""".split()
COMMANDS = """
search kiln --limit 200
search --folder Views --limit 200
search --folder Rooms --limit 200
search --entity Maya --limit 200
recall "did Maya fire the kiln?" --conversation c
context "did Maya fire the kiln?" --conversation c
context kiln --profile edge
context kiln --room family
ask "who fires the kiln?" --conversation c
hot
hot tidy --dry-run
fact list
entity list
entity show Maya
entity show Me
entity show Studio
graph --notes
history --limit 500
history kiln --limit 500
task list
task show 1
task show 2
task show 3
node list
node map
node show Studio
worker list
draft list
draft show "kiln letter"
decision list
decision show "which kiln"
room list
room catchup family --peek
check
check --all
status
""".strip().split("\n")


def plant(vault, save, monkeypatch):
    with (vault.root / "vaultsync.yaml").open("a") as settings:
        settings.write("privacy: {private: [Work/Pay]}\nhot: {cap: 600}\n")
    save(vault.root, FILES | {"MEMORY.md": "", "USER.md": "", "NOW.md": ""})
    vault.commit()
    vault.hot.add("Kiln zzqmoved" + ", and so on" * 25, "user")
    monkeypatch.setenv("VAULTSYNC_NOW", "2031-04-19T10:00")
    vault.hot.add("Kiln zzquser", "user", pin=True)
    monkeypatch.setenv("VAULTSYNC_NOW", "2031-04-20T10:00")
    vault.hot.add("Kiln zzqhot, which is a long story in several parts #private", pin=True)
    vault.hot.add("The kiln is electric", pin=True)
    assert "zzqmoved" not in (vault.root / "USER.md").read_text()
    vault.rooms.add("family", audience="shared")
    vault.journal.add("Kiln zzqjournal with [[Maya]]")
    vault.facts.add("Daughter is Zzqfact")
    assert vault.observe("My kiln is a Zzqobserved").facts
    vault.observe("is the kiln zzqwindow?", "It is zzqwindow.", conversation="c")

    vault.nodes.add("Studio", type="area", brief="daily")
    vault.nodes.add(
        "Zzqproject", areas=["Studio"], stands="Kiln zzqbrief", brief="daily", private=True
    )
    vault.tasks.add("Clean the kiln", node="Studio")
    vault.tasks.add("Kiln zzqtask", node="Studio", due="today", private=True)
    vault.tasks.add("Kiln zzqhidden", node="Zzqproject", state="waiting", action="Zzqhidden")
    run = vault.workers.start("Kiln zzqrun", node="Studio", room="study", private=True)
    vault.workers.done(run.uid, "Kiln zzqresult", room="study")
    vault.drafts.add("Kiln letter zzqdraft", "Kiln zzqbody", node="Studio", private=True)
    options = ["Zzqoption", "None"]
    vault.decisions.add("Which kiln, zzqdecision?", options, node="Zzqproject", room="study")
    vault.rooms.post("study", "The Studio kiln is zzqsaid, says Maya")
    vault.rooms.post("study", "[blocked] on the kiln zzqblocked", speaker="assistant")
    vault.rooms.post("study", "[decision] Kiln zzqasked? Options: a, b", speaker="assistant")
    assert vault.rooms.post("study", "I cleaned the kiln with zzqevidence").closed
    for job in ("digest", "mirror", "today", "brief", "promote"):
        vault.run(job)
    save(vault.root, LATER)
    vault.commit(unsettled=["Work/Unsaved.md"])


def reads(vault, who):
    """What the command line does not reach, or reaches in another way."""
    paths = [str(file.relative_to(vault.root)) for file in vault.root.rglob("*.md")]
    yield lambda: vault.broken_links(who)
    yield lambda: vault.path_between("Maya", "Me", who)
    yield lambda: vault.hot.entries(audience=who)
    yield lambda: vault.context("kiln", who, conversation="c")
    yield lambda: vault.recall("kiln", who, conversation="c")
    yield lambda: vault.ask("kiln", who, conversation="c")
    yield lambda: vault.tasks.did("I did the kiln", audience=who)
    for path in (path for path in paths if MARK not in path.lower()):
        yield lambda path=path: vault.note_at(path, "today", who)
        yield lambda path=path: vault.entity(path, who)


def heard(vault, who):
    found = {}
    for number, read in enumerate(reads(vault, who)):
        try:
            found[number] = repr(read())
        except VaultError as error:
            found[number] = str(error)
    for line in COMMANDS:
        for form in ([], ["--json"]):
            words = ["-C", str(vault.root), *shlex.split(line), "--audience", who, *form]
            done = CliRunner().invoke(main, words, catch_exceptions=False)
            assert done.exit_code != 2, done.output
            found[line, *form] = done.output
    return {read: text.lower() for read, text in found.items()}


def test_no_shared_read_finds_a_marker_and_no_file_a_personal_fact(
    starter_vault, save, monkeypatch
):
    vault = starter_vault("2031-03-20T10:00", "model: none\n")
    plant(vault, save, monkeypatch)
    shared = heard(vault, "shared")
    assert {read: text for read, text in shared.items() if MARK in text} == {}
    for public in ("fires the kiln", "clean the kiln", "kiln is electric", "now in the open"):
        assert any(public in text for text in shared.values())

    # In a shared room the owner's own calls are narrowed too.
    room = {"room": "family"}
    lists = (vault.tasks, vault.nodes, vault.workers, vault.drafts, vault.decisions)
    told = [read("Maya's kiln", **room) for read in (vault.recall, vault.context, vault.ask)]
    told += [*(api.list(**room) for api in lists), vault.rooms.catchup("family")]
    assert MARK not in repr(told).lower()

    # Each marker is there to be found.
    owners = "".join(heard(vault, "owner").values())
    assert [place for place in PLACES if MARK + place not in owners] == []
    assert MARK in "".join(file.read_text() for file in vault.root.glob("Views/*.md")).lower()

    vault.sync()
    assert places_with(vault, "zzqfact", "zzqwindow") == []
