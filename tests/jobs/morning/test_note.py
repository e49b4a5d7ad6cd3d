"""The daily note and the briefing with no feed at all."""

import pytest

from tests.vault_helpers import converge, head, read, reported, retype
from vaultsync.notes.daily import without_collected_mark

TODAY, TOMORROW = "Daily/2031-03-20.md", "Daily/2031-03-21.md"
pytestmark = pytest.mark.usefixtures("on_thursday")


@pytest.fixture
def vault(vault_of):
    files = {
        "Areas/Work.md": "---\ntype: area\n---\n",
        "People/Maya Chen.md": "A colleague.\n",
        "Meetings/2031-03-20 Kickoff.md": "Agenda to come.\n",
    }
    vault = vault_of(files, "model: none\ntimezone: Europe/Lisbon")
    vault.tasks.add("Send Maya the invoice", due="2031-03-17", priority="high", node="Work")
    vault.tasks.add("Book the dentist", due="2031-03-20", private=True)
    vault.tasks.add("Oil the gate")
    vault.tasks.add("Renew the lease", due="2031-09-01")
    return vault


def tick(vault, number):
    retype(vault, TODAY, f"[ ] [[Tasks/T-0{number}|", f"[x] [[Tasks/T-0{number}|")


def test_the_note_lists_the_vaults_tasks_and_the_days_notes(vault, git):
    vault.decisions.add("Which tiles?", ["Slate", "Cork"])
    decision = vault.decisions.list()[0].path.removesuffix(".md")
    before = int(git(vault.root, "rev-list", "--count", "HEAD"))
    vault.run("note")
    assert without_collected_mark(read(vault, TODAY)).split("\n\n") == [
        "# 2031-03-20",
        "## Tasks",
        "### Work",
        "- [ ] [[Tasks/T-01|T-01]] Send Maya the invoice #p1 (3 days overdue)",
        "### Personal",
        "- [ ] [[Tasks/T-02|T-02]] Book the dentist (due today) #private",
        "### Other",
        "- [ ] [[Tasks/T-03|T-03]] Oil the gate",
        "## Schedule",
        "## Log",
        "## Wins",
        "## Context",
        "- 2031-03-20: [[People/Maya Chen|Maya Chen]] comes up today #private\n"
        f"- 2031-03-20: Still to decide [[{decision}|Which tiles?]]\n"
        "- 2031-03-20: Meeting notes in [[Meetings/2031-03-20 Kickoff|2031-03-20 Kickoff]]\n"
        "- 2031-03-20: Tasks of the day belong to [[Areas/Work|Work]]\n",
    ]
    assert vault.run("note").changes == vault.run("collect").changes == []
    assert int(git(vault.root, "rev-list", "--count", "HEAD")) == before + 1
    assert vault.check(everything=True) == [] and vault.status().ok
    assert vault.search("dentist", audience="shared") == []


def test_a_changed_note_is_linked_with_its_privacy(vault, save):
    save(vault.root, {"Work/Plan.md": "Ship.\n", "Personal/Health/Knee.md": "Better.\n"})
    save(vault.root, {"Work/Local.md": "---\nlocal_only: true\n---\nMine.\n"})
    vault.commit()
    vault.run("note")
    assert "Changed [[Personal/Health/Knee|Knee]] #private" in read(vault, TODAY)
    assert "Changed [[Work/Plan|Plan]]\n" in without_collected_mark(read(vault, TODAY))
    assert "Local" not in read(vault, TODAY)


def test_what_a_person_did_stays(vault):
    vault.run("note")
    retype(vault, TODAY, "Oil the gate", "Oil both gates")
    retype(
        vault, TODAY, "\n\n### Personal", "\n  - ask about VAT\n- [ ] Buy stamps\n\n### Personal"
    )
    dentist = next(line for line in read(vault, TODAY).splitlines(True) if "dentist" in line)
    retype(vault, TODAY, dentist, "")
    vault.tasks.set(1, due="2031-03-19")
    vault.tasks.set(3, title="Paint the gate")
    vault.run("note")
    text = without_collected_mark(read(vault, TODAY))
    assert "invoice #p1 (1 day overdue)\n  - ask about VAT\n- [ ] Buy stamps\n" in text
    assert "Oil both gates" in text and "Paint" not in text and "dentist" not in text


def test_a_task_closed_elsewhere_moves_to_wins(vault):
    vault.run("note")
    vault.tasks.set(3, state="done")
    vault.run("note")
    text = without_collected_mark(read(vault, TODAY))
    assert "(due today) #private\n\n## Schedule" in text
    assert "## Wins\n\n- 2031-03-20: Finished [[Tasks/T-03|T-03]] Oil the gate\n" in text


@pytest.mark.parametrize("job", ["mirror", "note", "collect", "briefing"])
def test_a_tick_in_yesterdays_note_closes_the_task(vault, at, job):
    vault.run("note")
    tick(vault, 1)
    at("2031-03-21T07:00")
    assert vault.run(job, dry_run=True).changes[0].action == "close"
    assert vault.tasks.show(1).state == "open"
    assert reported(vault, "tick") == ["Tasks/T-01.md"]
    vault.run(job)
    assert reported(vault, "tick") == []
    assert [task.state for task in vault.tasks.list()] == ["done", "open", "open", "open"]


def test_a_reopened_task_needs_a_new_tick(vault):
    vault.run("note")
    tick(vault, 1)
    vault.run("mirror")
    vault.tasks.set(1, state="open")
    vault.run("note")
    assert vault.tasks.show(1).state == "open" and "[x] [[Tasks/T-01|" in read(vault, TODAY)
    tick(vault, 1)
    vault.run("mirror")
    assert vault.tasks.show(1).state == "done"


@pytest.mark.parametrize("way", ["collected", "typed", "said first"])
def test_a_tick_hands_a_task_back_and_does_not_then_close_it(vault, save, way):
    vault.tasks.set(1, state="waiting", owner="kitchen", action="Sign the lease")
    vault.run("note")
    if way == "said first":
        assert vault.tasks.did("I signed the lease").closed
    if way == "typed":
        save(vault.root, {TODAY: "## Tasks\n\n- [x] T-1\n"})
    else:
        tick(vault, 1)
    for job in ("mirror", "note", "mirror"):
        vault.run(job)
        task = vault.tasks.show(1)
        assert (task.state, task.owner) == ("open", "kitchen")


def test_a_typed_line_closes_a_task_only_if_it_is_one(vault, save):
    typed = "- [x] T-1 at last\n- [x] Ask about T-2\n- [/] T-3\n\n```\n- [x] T-4\n```\n"
    save(vault.root, {TODAY: f"## Tasks\n\n{typed}"})
    vault.run("mirror")
    assert [task.state for task in vault.tasks.list()] == ["done", "open", "open", "open"]


@pytest.mark.parametrize("codec", ["utf-8-sig", "utf-16"])
def test_a_note_begun_in_an_editor_keeps_its_bytes(vault, save, codec):
    begun = "---\r\nmood: 7\r\n---\r\n## 📝 Log\r\nSlept badly"
    save(vault.root, {TODAY: begun.encode(codec)})
    vault.run("note")
    text = (vault.root / TODAY).read_bytes().decode(codec)
    assert "\n" not in text.replace("\r\n", "") and text.startswith("---\r\nmood: 7\r\n---\r\n")
    headings = [line[3:] for line in text.splitlines() if line.startswith("## ")]
    assert headings == ["Tasks", "Schedule", "📝 Log", "Wins", "Context"]
    assert "## 📝 Log\r\nSlept badly\r\n" in text and vault.run("note").changes == []


def test_tidy_leaves_the_lines_alone_and_recall_tells_of_an_item_once(vault, at):
    for day in range(20, 26):
        at(f"2031-03-{day}T07:00")
        vault.run("note")
    assert vault.run("tidy").changes == []

    def days(message):
        hits = vault.recall(message).memories
        return [hit.path for hit in hits if hit.path.startswith("Daily") and "invoice" in hit.text]

    assert days("is the invoice overdue?") == ["Daily/2031-03-25.md"]
    assert days("was the invoice overdue on 2031-03-21?") == [TOMORROW]
    assert "[id:" not in vault.recall("is the invoice overdue?").text


def test_two_devices_that_each_wrote_the_note_end_with_one(vault, clone):
    laptop = clone(vault)
    laptop.run("note")
    laptop.log("Ran 5 km")
    vault.tasks.set(1, due="2031-03-19")
    vault.run("note")
    converge(vault, laptop)
    laptop.run("note")
    converge(vault, laptop)
    text = read(vault, TODAY)
    assert text == read(laptop, TODAY)
    assert text.count("invoice") == text.count("gate") == text.count("### Work") == 1
    assert "1 day overdue" in text and "Ran 5 km" in text and "#conflict" not in text

    tick(laptop, 3)
    vault.tasks.set(3, due="2031-03-20")
    vault.run("note")
    converge(vault, laptop)
    assert read(vault, TODAY) == read(laptop, TODAY)
    vault.run("note")
    text = read(vault, TODAY)
    assert vault.tasks.show(3).state == "done"
    assert text.count("] [[Tasks/T-03|") == 1 and "#conflict" not in text


def test_the_briefing_needs_no_account(vault):
    before = head(vault)
    state = sorted((vault.root / ".git/vaultsync/state").rglob("*.json"))
    shown = vault.run("briefing", dry_run=True).changes[-1]
    assert shown.action == "show"
    assert shown.what.split("\n\n") == [
        "Thursday 20 March\n1 task due today, 1 overdue. Not listed: 1 open task in the vault.",
        "Work (1 overdue)\n• T-01 Send Maya the invoice (p1, 3 days overdue)",
        "Personal\n• T-02 Book the dentist (due today)",
        "Other\n• T-03 Oil the gate",
    ]
    assert head(vault) == before and not (vault.root / TODAY).exists()
    assert sorted((vault.root / ".git/vaultsync/state").rglob("*.json")) == state


def test_the_briefing_links_notes_and_is_sent_once(vault, telegram):
    telegram.configure("links: {open: silverbullet, url: 'https://notes.example'}\n")
    vault.run("briefing")
    vault.run("briefing")
    (sent,) = telegram.sent
    pages = ["Tasks/T-01", "Tasks/T-02", "Tasks/T-03", "Daily/2031-03-20"]
    assert sent.links == [f"https://notes.example/{page}" for page in pages]
    assert "invoice" in read(vault, TODAY)


def test_deleting_a_collected_line_is_no_loss(vault):
    vault.run("note")
    retype(
        vault,
        TODAY,
        next(line for line in read(vault, TODAY).splitlines(True) if "invoice" in line),
        "",
    )
    assert vault.status().problems == []
