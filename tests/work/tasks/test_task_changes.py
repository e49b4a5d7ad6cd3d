import json
import pickle
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest

from tests.vault_helpers import head, is_committed, read
from vaultsync import Vault, VaultError
from vaultsync.store.repository import Repository
from vaultsync.store.writes.vault_lock import vault_locked
from vaultsync.work.tasks import task_edits
from vaultsync.work.tasks.task import StateError

THURSDAY = date(2031, 3, 20)


def test_a_task_is_a_plain_note(vault, git):
    task = vault.tasks.add(
        "Fix: the tap", owner="#Kitchen", node="home", due="fri", priority="HIGH", room="Kitchen"
    )
    assert read(vault, "Tasks/T-01.md") == (
        f'---\ntype: task\nid: T-01\nuid: {task.uid}\ntitle: "Fix: the tap"\nstate: open\n'
        'owner: Kitchen\nnode: "[[Areas/Home|Home]]"\ndue: 2031-03-21\npriority: high\n'
        "private: true\nroom: kitchen\n---\n\n## Log\n\n"
        "- 2031-03-20: Added as open [by: kitchen] [at: 10:00:00+00:00]\n"
    )
    assert (task.node, task.changed, task.changed_by) == ("Areas/Home.md", THURSDAY, "kitchen")
    assert git(vault.root, "log", "-1", "--format=%B").strip() == (
        "task: add T-01\n\nActor: api\nRoom: kitchen"
    )
    for name in ("T-1", "t-01", "1", 1, task.uid, "[[Tasks/T-01|tap]]"):
        assert vault.tasks.show(name).uid == task.uid


def test_subjects_quote_no_text(vault, git):
    vault.tasks.add("See the solicitor", private=True)
    vault.tasks.set(1, state="waiting", action="Sign the will")
    vault.tasks.set(1, title="See the notary", next="Ring Ines")
    assert git(vault.root, "log", "-3", "--format=%s").splitlines() == [
        "task: T-01 set title, next",
        "task: T-01 open -> waiting",
        "task: add T-01",
    ]


def test_a_held_commit_keeps_its_room(vault, git):
    (lock := vault.root / ".git/index.lock").touch()
    assert vault.tasks.add("Sweep", room="kitchen").held
    lock.unlink()
    vault.recover()
    assert "Room: kitchen" in git(vault.root, "log", "-1", "--format=%B")


@pytest.mark.parametrize("expect", ["open", None])
def test_the_loser_is_told_the_state(vault, expect):
    vault.tasks.add("Sweep")
    vault.tasks.set(1, state="doing", room="kitchen")
    before = head(vault)
    with pytest.raises(StateError, match=r"T-01 is doing.*by kitchen") as lost:
        vault.tasks.set(1, state="doing", expect=expect, owner="assistant")
    assert pickle.loads(pickle.dumps(lost.value)).task.owner == "me"
    assert vault.tasks.set(1, state="doing", expect="doing").state == "doing"
    assert head(vault) == before


def test_the_state_is_compared_once_the_vault_is_locked(vault):
    vault.tasks.add("Sweep")
    note = vault.root / "Tasks/T-01.md"
    with ThreadPoolExecutor() as pool, vault_locked(Repository(vault.root)):
        change = pool.submit(vault.tasks.set, 1, state="doing", expect="open")
        # Time for it to read the note and reach the lock.
        time.sleep(0.3)
        note.write_text(note.read_text().replace("state: open", "state: done"))
    with pytest.raises(StateError, match="is done, not open"):
        change.result()


def race(vault, *arguments):
    command = [sys.executable, "-m", "vaultsync", "-C", str(vault.root), "task"]
    command += [*arguments, "--json"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    started = [subprocess.Popen(command, **pipes) for _ in range(8)]
    return [(*process.communicate(), process.returncode) for process in started]


def test_eight_processes_get_eight_numbers_and_one_wins_a_task(vault):
    added = race(vault, "add", "Sweep")
    assert {json.loads(out)["id"] for out, *_ in added} == {f"T-0{n}" for n in range(1, 9)}
    raced = race(vault, "set", "3", "--state", "doing", "--expect", "open")
    assert sorted(code for *_, code in raced) == [0, *[1] * 7]
    assert all("T-03 is doing, not open" in err for _, err, code in raced if code)
    assert {json.loads(out)["state"] for out, *_ in raced} == {"doing"}
    assert len(vault.tasks.show(3).log) == 2
    assert is_committed(vault)


def test_waiting_on_the_person_needs_the_action(vault):
    with pytest.raises(VaultError, match="--action"):
        vault.tasks.add("Passport", state="waiting")
    vault.tasks.add("Passport", owner="assistant")
    assert not vault.tasks.set(1, state="waiting").waits_on_person
    for change in ({"owner": "me"}, {"needs": "A pen"}):
        with pytest.raises(VaultError, match="--action"):
            vault.tasks.set(1, **change)
    assert vault.tasks.set(1, state="waiting", action="Sign it", needs="A pen").waits_on_person
    assert [task.id for task in vault.tasks.list(for_me=True)] == ["T-01"]
    task = vault.tasks.set(1, state="open", owner="me")
    assert (task.action, task.needs) == (None, None)
    with pytest.raises(VaultError, match="--action"):
        vault.tasks.set(1, state="waiting", action=" ")


def test_numbers_are_not_reused(vault, git, save, tmp_path):
    vault.tasks.add("One")
    save(vault.root, {"Tasks/Milk.md": "---\nstate: open\n---\n"})
    assert vault.tasks.set("milk", state="doing").id == "T-02"
    shutil.rmtree(vault.root / "Tasks")
    git(vault.root, "commit", "-qam", "Clear out", "--no-verify")
    git(tmp_path, "clone", "-q", str(vault.root), "clone")
    with Vault(tmp_path / "clone") as clone:
        assert clone.tasks.add("Three").id == "T-03"
    (vault.root / ".git/index.lock").touch()
    (vault.root / vault.tasks.add("Never committed").path).unlink()
    assert vault.tasks.add("Four").id == "T-04"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_hand_made_task_gains_its_ids_and_keeps_the_rest(vault, save, git, encoding):
    typed = (
        "---\r\nState: Open # mine\r\nOwner: [ME]\r\nnode: Home\r\n---\r\n# Café bill\r\n\r\nSoon."
    )
    save(vault.root, {"Tasks/T-7.md": typed.encode(encoding), "Tasks/index.md": "- [[T-7]]\n"})
    (before,) = vault.tasks.list()
    assert (before.id, before.title, before.owner) == ("T-07", "Café bill", "me")
    assert vault.tasks.set(before.uid, state="doing").uid == before.uid
    text = (vault.root / "Tasks/T-7.md").read_bytes().decode(encoding)
    ids = f"id: T-07\r\nuid: {before.uid}\r\n---\r\n#"
    assert text.startswith(typed.replace("Open", "doing").replace("---\r\n#", ids))
    assert git(vault.root, "show", "HEAD:Tasks/T-7.md") == text.replace("\r", "")
    assert vault.tasks.add("Next").id == "T-08"


def test_uncommitted_hand_edits_stay_uncommitted(vault, git):
    note = vault.root / vault.tasks.add("Sweep").path
    typed = note.read_text().replace("state: open", "state: doing").replace("## L", "Mine.\n\n## L")
    note.write_text(typed)
    vault.tasks.set(1, state="done", expect="doing")
    assert git(vault.root, "show", "HEAD:Tasks/T-01.md") == note.read_text().replace(
        "Mine.\n\n", ""
    )


def test_a_copied_note_is_another_task(vault):
    first = vault.tasks.add("Sweep")
    shutil.copy(vault.root / first.path, vault.root / "Tasks/T-02.md")
    assert vault.tasks.show(first.uid).id == "T-01"
    assert vault.tasks.set(2, title="Mop").uid != first.uid
    assert vault.check(everything=True) == []


def test_a_bad_note_stops_no_other_and_shows_in_status(vault_of):
    files = {"Tasks/T-01.md": "---\nstate: [\n---\n", "Tasks/T-02.md": "---\nstate: soon\n---\n"}
    vault = vault_of(files, "model: none")
    assert [(task.id, task.state) for task in vault.tasks.list()] == [("T-02", "open")]
    assert {problem.path for problem in vault.status().problems} >= files.keys()
    assert vault.tasks.add("Three").id == "T-03"
    vault.tasks.set(2, state="open", expect="open")
    assert "Tasks/T-02.md" not in {problem.path for problem in vault.status().problems}


@pytest.mark.parametrize(
    "title", ["null", "a\n---\nstate: done", "- [x] # 12:30", 'say "hi" \\', "菜园 🌧", "[[Pump]]"]
)
def test_a_title_stays_text(vault, title):
    vault.tasks.add(title)
    assert [(task.title, task.state) for task in vault.tasks.list()] == [
        (" ".join(title.split()), "open")
    ]


def test_an_expression_is_stored_inert(vault):
    task = vault.tasks.add("${os.exit()}", next="${1}")
    assert "${" not in read(vault, task.path)


@pytest.mark.parametrize(
    ("details", "message"),
    [
        ({"title": " "}, "title is empty"),
        ({"title": "x" * 1001}, "1,001 characters"),
        ({"state": "doign"}, "Did you mean 'doing'"),
        ({"priority": "now"}, "high, normal, low"),
        ({"due": "2031-02-30"}, "as a due date"),
        ({"due": "since Monday"}, "as a due date"),
        ({"due": "in 999 years"}, "as a due date"),
        ({"node": "Hone"}, "Did you mean 'Home'"),
        ({"owner": "a: b"}, "cannot own"),
        ({"colour": "red"}, "has no 'colour'"),
    ],
)
def test_bad_values_are_refused(vault, details, message):
    with pytest.raises(VaultError, match=message):
        vault.tasks.add(**{"title": "Sweep", **details})
    assert vault.tasks.add("Sweep").id == "T-01"


@pytest.mark.parametrize(
    ("words", "day"),
    [
        ("today", "2031-03-20"),
        ("Thursday", "2031-03-20"),
        ("by Mon", "2031-03-24"),
        ("next Thursday", "2031-03-27"),
        ("the day after tomorrow", "2031-03-22"),
        ("in 3 days", "2031-03-23"),
        ("in two weeks", "2031-04-03"),
        ("in a month", "2031-04-20"),
        ("in 10 months", "2032-01-20"),
        ("next week", "2031-03-30"),
        ("end of the month", "2031-03-31"),
        ("31 March", "2031-03-31"),
        ("1 March", "2032-03-01"),
        ("29 February", "2032-02-29"),
        ("May", "2031-05-31"),
        ("2031-01-05", "2031-01-05"),
    ],
)
def test_due_dates_in_words_look_ahead(words, day):
    assert str(task_edits.parse_due(words, THURSDAY)) == day


def test_filters(vault):
    vault.tasks.add("One", node="Home", due="tomorrow", priority="high")
    vault.tasks.add("Two", owner="kitchen", due="May")
    vault.tasks.add("Three", room="kitchen", state="done", due="today")
    vault.tasks.add("Four", state="archived")

    def numbers(**filters):
        return [int(task.id[2:]) for task in vault.tasks.list(**filters)]

    assert (numbers(), numbers(archived=True)) == ([1, 2, 3], [1, 2, 3, 4])
    assert (numbers(state="done, archived"), numbers(owner="me")) == ([3, 4], [1, 3])
    assert numbers(node="home") == numbers(due="this week") == numbers(priority="high") == [1]
    assert numbers(room="Kitchen") == [2, 3]
    vault.tasks.set(1, due="", node="", priority="")
    assert numbers(node="home") == numbers(due="this week") == numbers(priority="high") == []


@pytest.mark.parametrize("shared", [{"audience": "shared"}, {"room": "family"}])
def test_private_tasks_are_out_of_a_shared_reach(vault, save, shared):
    vault.tasks.add("Marked", private=True, owner="family")
    vault.tasks.add("Blood test", node="Health", owner="family")
    vault.tasks.add("Tagged #private", owner="family")
    vault.tasks.add("Party", next="Hide the ring #private", owner="family")
    typed = "---\nowner: family\nnode: [{}]\n---\n"
    both = typed.format("Health, Home")
    save(vault.root, {"Tasks/T-05.md": typed.format("Health"), "Tasks/T-06.md": both})
    seen = [(task.id, task.next, task.node) for task in vault.tasks.list(**shared)]
    assert seen == [("T-04", None, None), ("T-06", None, "Areas/Home.md")]
    assert vault.search("blood test", audience="shared") == []
    with pytest.raises(VaultError, match="There is no task"):
        vault.tasks.set(2, state="done", **shared)
    with pytest.raises(VaultError, match="no area or project"):
        vault.tasks.add("Scan", node="Health", **shared)
    with pytest.raises(VaultError, match="may not change"):
        vault.tasks.set(4, next="Cake", **shared)
    assert vault.tasks.add("Cake", **shared).id == "T-07"
