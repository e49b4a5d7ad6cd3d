import re

import pytest

from tests.vault_helpers import converge, head, read, reported, retype
from vaultsync import VaultError

TASKS, FOR_YOU, TODAY = "Views/Tasks.md", "Views/For you.md", "Views/Today.md"
HOME = "Views/Areas/Home brief.md"


def sections(page):
    parts = re.split(r"(?m)^## (.*)\n", page.partition("<!-- Generated")[0])
    return dict(zip(parts[1::2], map(str.strip, parts[2::2]), strict=True))


def paths(result):
    return [change.path for change in result.changes]


@pytest.fixture
def busy(vault):
    vault.tasks.add("Order tiles", node="Refit", due="2031-03-19")
    vault.tasks.add("Lease", state="waiting", action="Sign the form", needs="A witness")
    vault.tasks.add("Fit the sink", owner="kitchen", state="doing", node="Refit")
    vault.tasks.add("Collect the scan", node="Health", due="2031-03-20")
    vault.decisions.add("Which floor?", ["Slate", "Cork"], node="Refit")
    vault.drafts.add("Letter", "Dear Sir")
    return vault


def test_the_mirror_lists_tasks_and_what_waits_on_the_person(busy, save):
    save(busy.root, {"Work/Plan.md": "- Dig on Monday\n- Dig on Friday #conflict\n"})
    assert paths(busy.run("mirror")) == [TASKS, FOR_YOU]
    listed = {
        name: re.findall(r"\|(T-\d+)", text) for name, text in sections(read(busy, TASKS)).items()
    }
    assert listed == {"Waiting on you": ["T-02"], "Doing": ["T-03"], "Open": ["T-01", "T-04"]}
    waiting = sections(read(busy, FOR_YOU))
    assert list(waiting) == ["Actions", "Decisions", "Drafts", "Conflicts"]
    assert waiting["Actions"].endswith("Lease — Do: Sign the form — You need: A witness")
    assert waiting["Conflicts"] == "- [[Work/Plan|Work/Plan]]: 1 entry to settle"


def test_today_rolls_up_each_area(busy):
    busy.run("today")
    areas = sections(read(busy, TODAY))
    assert list(areas) == ["Health", "Home", "Money", "Elsewhere"]
    for name in ("Home", "Money"):
        assert "Tasks: 1 open, 1 in progress, 1 overdue." in areas[name]
        assert "Which floor?" in areas[name]
    assert "The boiler is serviced" in areas["Home"]
    assert "Sign the form" in areas["Elsewhere"]


def test_each_job_is_silent_the_second_time(busy, at, git):
    busy.nodes.set("Home", brief="daily")
    for job in ("mirror", "today", "brief"):
        before = head(busy)
        planned = busy.run(job, dry_run=True).changes
        assert planned and head(busy) == before
        assert busy.run(job).changes == planned
    before = head(busy)
    at("23:55")
    assert [busy.run(job).changes for job in ("mirror", "today", "brief")] == [[], [], []]
    assert (head(busy), git(busy.root, "status", "--porcelain")) == (before, "")


def test_a_vault_with_no_work_gets_no_views(vault_of):
    empty = vault_of({}, "model: none")
    assert [empty.run(job).changes for job in ("mirror", "today", "brief")] == [[], [], []]


def test_a_brief_is_written_when_asked_for_or_due(vault, at):
    before = read(vault, "Areas/Home.md")
    vault.nodes.set("Home", brief="now")
    assert paths(vault.run("mirror")) == [HOME, "Areas/Home.md"]
    assert read(vault, "Areas/Home.md") == before
    vault.nodes.set("Home", brief="weekly", stands="The roof leaks")
    at("10:00", 26)
    assert HOME not in paths(vault.run("mirror"))
    at("10:00", 27)
    assert paths(vault.run("mirror")) == [HOME]
    assert "The roof leaks" in read(vault, HOME)
    (vault.root / "Areas/Home.md").unlink()
    vault.run("mirror")
    assert not (vault.root / HOME).exists()


def test_no_view_reaches_the_shared_audience(busy):
    busy.nodes.set("Health", brief="now")
    busy.run("mirror")
    busy.run("today")
    retype(busy, TASKS, "Collect the scan", "Collect the scan at noon")
    busy.run("mirror")
    assert busy.search("noon")
    assert busy.search("scan biopsy noon", audience="shared") == []


def test_what_git_does_not_get_stays_out_of_the_views(busy, save):
    token = "ghp_" + "a1B2c3D4e5F6g7H8i9J0k1L2m3N4o5P6q7R8"
    files = {
        ".gitignore": "Tasks/T-50.md\n",
        "Tasks/T-50.md": "---\ntitle: Ignored errand\nstate: open\n---\n",
        "Tasks/T-51.md": f"---\ntitle: Held errand {token}\nstate: open\n---\n",
    }
    save(busy.root, files)
    busy.run("mirror")
    assert "errand" not in read(busy, TASKS) and "Order tiles" in read(busy, TASKS)


def test_words_in_a_view_stay_words(vault):
    words = "${a} <img src=x> ![[Journal/b]] [c](d) #conflict [due: e] <!-- %% `"
    vault.nodes.set("Home", stands=words, brief="now")
    vault.tasks.add(words, state="waiting", action=words, node="Home")
    vault.drafts.add(words, "Text", node="Home")
    vault.run("mirror")
    vault.run("today")
    for path in (TASKS, FOR_YOU, TODAY, HOME):
        page = read(vault, path).rpartition("<!-- Generated")[0]
        assert "img src=x" in page
        assert re.findall(r"\$\{|<|!\[|\[c\]|#conflict|\[due|%%|`", page) == []


@pytest.mark.parametrize("how", ["saved", "committed", "without the marker"])
def test_a_hand_edit_of_a_view_goes_to_the_inbox(busy, git, save, how):
    busy.run("mirror")
    before = read(busy, TASKS)
    retype(busy, TASKS, "## Open\n", "## Open\n\n- Ring the glazier\n")
    if how == "committed":
        git(busy.root, "commit", "--no-verify", "-qam", "Edit")
    if how == "without the marker":
        save(busy.root, {TASKS: read(busy, TASKS).partition("<!--")[0]})
    busy.run("mirror")
    [kept] = (busy.root / "Inbox").glob("Edit of*")
    assert "Ring the glazier" in kept.read_text()
    assert read(busy, TASKS) == before
    assert busy.run("mirror").changes == []


def test_a_view_that_an_editor_only_saved_is_no_hand_edit(busy, save):
    busy.run("mirror")
    save(busy.root, {TASKS: read(busy, TASKS).replace("\n", "\r\n").rstrip().encode("utf-8-sig")})
    busy.run("mirror")
    assert list(busy.root.glob("Inbox/Edit of*")) == []
    assert busy.run("mirror").changes == []


def test_a_persons_note_at_a_views_path_is_left_alone(busy, save):
    save(busy.root, {TASKS: "My own list.\n"})
    with pytest.raises(VaultError, match="a note of your own"):
        busy.run("mirror")
    assert read(busy, TASKS) == "My own list.\n"
    assert "Sign the form" in read(busy, FOR_YOU)


def test_the_brief_is_posted_in_the_hub_once_a_day(busy, woken, at):
    at("07:59")
    assert "brief" not in busy.due_jobs()
    at("08:00")
    assert "brief" in busy.due_jobs()
    busy.run("brief")
    busy.run("brief")
    [(room, text)] = woken()
    assert room == "hub"
    assert text.split("\n")[:5] == [
        "Brief for 2031-03-20. Tasks: 2 open, 1 in progress, 1 waiting, 1 overdue.",
        "Overdue:",
        "- [T-01](https://notes.example.org/Tasks/T-01) Order tiles"
        " (overdue, was due 2031-03-19, Refit)",
        "Due today:",
        "- [T-04](https://notes.example.org/Tasks/T-04) Collect the scan (due today, Health)",
    ]
    at("08:00", 21)
    busy.run("brief")
    assert len(woken()) == 1


def test_the_brief_of_a_shared_hub_holds_nothing_private(busy, woken, save):
    save(busy.root, {"Rooms/hub.md": "---\naudience: shared\n---\n"})
    busy.run("brief")
    [(_, text)] = woken()
    assert "Tasks: 1 open," in text
    assert not re.search("scan|Health|T-04", text)


def test_the_brief_keeps_words_as_they_were_typed(vault, woken):
    vault.tasks.add("Pay R&D at https://example.org/a_b [done] [x](y)")
    vault.run("brief")
    assert woken()[0][1].endswith("Pay R&D at https://example.org/a_b (done) [x] (y)")


@pytest.fixture
def other(busy, clone):
    """A second device. Both start from the same views."""
    busy.nodes.set("Home", brief="daily")
    busy.run("mirror")
    busy.run("today")
    return clone(busy)


def test_views_are_made_anew_after_a_sync(busy, other):
    for device, title in ((busy, "Buy grout"), (other, "Buy paint")):
        device.tasks.add(title, node="Home", state="waiting", action=title)
        device.nodes.set("Home", brief="now")
        device.run("mirror")
    converge(busy, other)
    for path in (TASKS, FOR_YOU, TODAY, HOME):
        assert sorted(re.findall(r"T-0[56](?=\]\] Buy)", read(busy, path))) == ["T-05", "T-06"]
    assert [device.run("mirror").changes for device in (busy, other)] == [[], []]
    assert list(busy.root.glob("Inbox/Edit of*")) == []
    assert busy.status().problems == []


def test_a_hand_edit_of_a_view_outlives_a_sync(busy, other, git):
    view = other.root / TASKS
    view.write_text(view.read_text().replace("## Open\n", "## Open\n\n- Ring the glazier\n"))
    git(other.root, "commit", "--no-verify", "-qam", "Edit on a phone")
    busy.tasks.add("Buy grout")
    busy.run("mirror")
    converge(busy, other)
    assert ["glazier" in path.read_text() for path in busy.root.glob("Inbox/Edit of*")] == [True]
    assert "Buy grout" in read(busy, TASKS) and "glazier" not in read(busy, TASKS)


def test_two_devices_that_pick_differently_are_told(busy, other):
    busy.decisions.pick("Which floor?", "Slate")
    other.decisions.pick("Which floor?", "Cork")
    converge(busy, other)
    [decision] = busy.decisions.list(state="decided")
    assert decision.path in [problem.path for problem in busy.status().problems]
    assert decision.path[:-3] in sections(read(busy, FOR_YOU))["Conflicts"]


def test_a_tick_that_two_devices_take_in_is_logged_once(busy, other):
    retype(busy, busy.decisions.list()[0].path, "[ ] Cork", "[x] Cork")
    converge(busy, other)
    busy.run("mirror")
    other.run("mirror")
    converge(busy, other)
    assert read(busy, "Daily/2031-03-20.md").count("Decided") == 1
    assert busy.status().problems == []


def test_devices_on_two_dates_do_not_take_turns(busy, other, at):
    at("00:10", 21)
    assert paths(busy.run("mirror")) == [TODAY, HOME]
    converge(busy, other)
    at("23:10", 20)
    assert other.run("mirror").changes == []


def test_a_cycle_that_two_devices_made_between_them_is_reported(busy, other):
    busy.nodes.link("Home", "Money")
    other.nodes.link("Money", "Home")
    converge(busy, other)
    assert reported(busy, "nodes") == ["Areas/Home.md"]
    assert "Refit" in other.nodes.map().tree
