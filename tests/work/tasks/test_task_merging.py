import shutil
from contextlib import ExitStack

import pytest

from tests.vault_helpers import head, read
from vaultsync import Vault
from vaultsync.notes.generated import is_hand_edited, with_generated_marker
from vaultsync.store.files import load_settings
from vaultsync.store.repository import Repository
from vaultsync.sync.tree_merge import merge_commits
from vaultsync.work.tasks.task_merge import merge_with_tasks, renumber_line


@pytest.fixture(scope="module")
def _template(tmp_path_factory, git, save):
    folder = tmp_path_factory.mktemp("devices")
    files = {"vaultsync.yaml": "format: 1\nmodel: none\n", "Work/Plan.md": "- Ticket T-14 of old\n"}
    save(folder / "first", {**files, "Tasks/T-13.md": "---\ntitle: Shared\nstate: open\n---\n"})
    Vault.init(folder / "first").close()
    git(folder, "clone", "-q", "--bare", "--template=", "first", "remote")
    return folder / "remote"


@pytest.fixture
def clone(_template, tmp_path, git):
    shutil.copytree(_template, tmp_path / "remote")
    with ExitStack() as stack:

        def make(name):
            git(tmp_path, "clone", "-q", "--template=", "remote", name)
            return stack.enter_context(Vault(tmp_path / name))

        yield make


@pytest.fixture
def sync(git):
    """Syncs in turn, and checks that the other side would have made the same of each merge."""

    def run(*vaults):
        for vault in vaults:
            done = vault.sync()
            assert done.ok, done.problems
            tree, *parents = git(vault.root, "log", "-1", "--format=%T %P").split()
            if done.pushed and len(parents) == 2:
                asked = Repository(vault.root), load_settings(vault.root), *parents[::-1]
                assert merge_commits(*asked, merge_with_tasks) == tree

    return run


def titles(vault):
    return {task.id: task.title for task in vault.tasks.list() if task.id != "T-13"}


def append(vault, line, path="Work/Plan.md"):
    (vault.root / path).write_text(f"{read(vault, path)}{line}\n")


def add(at, time, vault, title, **details):
    at(time)
    return vault.tasks.add(title, **details)


@pytest.mark.parametrize("turn", [1, -1])
def test_two_t14_become_two_tasks(clone, sync, at, save, turn):
    laptop, phone = clone("laptop"), clone("phone")
    add(at, "09:00", laptop, "Paint")
    moved = add(at, "10:00", phone, "Sweep")
    add(at, "10:01", phone, "Mop", next="After T-14")
    append(laptop, "- Paint is [[Tasks/T-14|T-14]]\n- see T-14")
    append(phone, "- Sweep is [[Tasks/T-14|T-14]], not T-140\n- see T-14")
    view = with_generated_marker("- [sweep](../Tasks/T-14.md)\n")
    save(phone.root, {"Work/Odd.md": "t-14 é\r\n".encode("utf-16"), "Work/View.md": view})
    first, second = (laptop, phone)[::turn]
    sync(first, second, first)
    for vault in (laptop, phone):
        assert titles(vault) == {"T-14": "Paint", "T-15": "Mop", "T-16": "Sweep"}
        assert vault.tasks.show(moved.uid).id == "T-16"
        assert vault.tasks.show(15).next == "After T-16"
        assert sorted(read(vault, "Work/Plan.md").splitlines()) == [
            "- Paint is [[Tasks/T-14|T-14]]",
            "- Sweep is [[Tasks/T-16|T-16]], not T-140",
            "- Ticket T-14 of old",
            "- see T-14",
            "- see T-16",
        ]
        assert (vault.root / "Work/Odd.md").read_bytes() == "T-16 é\r\n".encode("utf-16")
        view = read(vault, "Work/View.md")
        assert "T-16" in view and not is_hand_edited(view)
        assert vault.check(everything=True) == []
    assert laptop.tasks.add("Dust").id == "T-17"


@pytest.mark.parametrize("order", ["abc", "cba", "bca"])
def test_three_devices(clone, sync, at, order):
    devices = {name: clone(name) for name in "abc"}
    for hour, (name, vault) in enumerate(devices.items(), 10):
        add(at, f"{hour}:00", vault, name)
        append(vault, f"- {name} is T-14")
    sync(*(devices[name] for name in order + order[:2]))
    assert len({head(device) for device in devices.values()}) == 1
    found = titles(vault)
    assert (sorted(found), found["T-14"]) == (["T-14", "T-15", "T-16"], "a")
    lines = read(vault, "Work/Plan.md").splitlines()[1:]
    assert sorted(lines) == sorted(f"- {name} is {id}" for id, name in found.items())


def test_a_stale_edit_follows_the_uid(clone, sync, at):
    laptop, phone, tablet = map(clone, ("laptop", "phone", "tablet"))
    add(at, "09:00", laptop, "Paint")
    add(at, "10:00", phone, "Sweep")
    append(phone, "- [ ] Get a broom for T-14")
    sync(phone, tablet, laptop)
    tablet.tasks.set(14, state="doing")
    plan = tablet.root / "Work/Plan.md"
    plan.write_text(plan.read_text().replace("a broom", "a new broom") + "- Started T-14\n")
    sync(tablet)
    assert [(task.title, task.state) for task in tablet.tasks.list()[1:]] == [
        ("Paint", "open"),
        ("Sweep", "doing"),
    ]
    assert plan.read_text() == (
        "- Ticket T-14 of old\n- [ ] Get a new broom for T-15\n- Started T-15\n"
    )
    assert "#conflict" not in read(tablet, "Tasks/T-15.md")


def test_hand_made_tasks(clone, sync, save):
    laptop, phone = clone("laptop"), clone("phone")
    save(laptop.root, {"Tasks/T-14.md": "# Paint\n", "Tasks/Milk.md": "---\nstate: open\n---\n"})
    save(phone.root, {"Tasks/T-14.md": "# Sweep\n"})
    laptop.tasks.set("Milk", state="doing")
    phone.tasks.add("Mop")
    laptop.tasks.set(13, state="doing")
    append(phone, "A note.", "Tasks/T-13.md")
    sync(laptop, phone)
    assert sorted(titles(phone)) == ["T-14", "T-15", "T-16", "T-17"]
    assert sorted(titles(phone).values()) == ["Milk", "Mop", "Paint", "Sweep"]
    assert phone.tasks.show(13).state == "doing" and "A note." in read(phone, "Tasks/T-13.md")


def test_a_new_task_is_not_taken_for_a_deleted_one_renamed(clone, sync, at):
    laptop = clone("laptop")
    for title in ("Sweep", "Paint", "Dust"):
        add(at, "09:00", laptop, title)
    sync(laptop)
    phone = clone("phone")
    (laptop.root / "Tasks/T-14.md").unlink()
    (laptop.root / "Tasks/T-16.md").unlink()
    (laptop.root / "Archive").mkdir()
    (laptop.root / "Tasks/T-15.md").rename(laptop.root / "Archive/T-15.md")
    laptop.tasks.add("Sweep")
    phone.tasks.set(14, state="doing")
    phone.tasks.set(15, state="done")
    sync(laptop, phone)
    assert [(task.id, task.state) for task in phone.tasks.list()[1:]] == [
        ("T-14", "doing"),
        ("T-17", "open"),
    ]
    assert "state: done" in read(phone, "Archive/T-15.md")


@pytest.mark.parametrize(
    ("earlier", "later", "merged"),
    [
        ({"state": "waiting", "action": "Sign"}, {"state": "doing"}, ("doing", None)),
        ({"state": "doing"}, {"state": "waiting", "action": "Sign"}, ("waiting", "Sign")),
        ({"state": "done"}, {"state": "waiting", "action": "Sign"}, ("done", None)),
        ({"state": "waiting"}, {"owner": "me"}, ("open", None)),
    ],
)
def test_concurrent_changes_leave_a_valid_task(clone, sync, at, earlier, later, merged):
    laptop = clone("laptop")
    add(at, "09:00", laptop, "Lease", owner="assistant")
    sync(laptop)
    phone = clone("phone")
    at("10:00")
    laptop.tasks.set(14, **earlier)
    at("11:00")
    phone.tasks.set(14, **later)
    sync(laptop, phone)
    task, text = phone.tasks.show(14), read(phone, "Tasks/T-14.md")
    assert (task.state, task.action) == merged
    assert text.count("[at: ") == 3 and text.count("#conflict") == 1
    assert ("Sign" in text) == ("action" in earlier | later)
    assert phone.check(everything=True) == []


@pytest.mark.parametrize(
    ("line", "mended"),
    [
        ("T-14, (t-014) and T-15.", "T-15, (T-15) and T-17."),
        ("[[T-14#Log]] T-13/T-14 [x](./T-14.md)", "[[T-15#Log]] T-13/T-15 [x](./T-15.md)"),
        ("PART-14 T-14b T-14.2 T-14-3 [[Jets/T-14]] https://example.org/T-14", None),
    ],
)
def test_mentions(line, mended):
    moved = {14: (15, "Tasks/T-14.md"), 15: (17, "Tasks/T-15.md")}
    assert renumber_line(line, moved) == (mended or line)
