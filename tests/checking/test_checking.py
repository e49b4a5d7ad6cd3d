import json

import pytest
from click.testing import CliRunner

from vaultsync.checking import hand_edits, note_fixes, rule_report
from vaultsync.checking.api import fix_findings
from vaultsync.cli.root import main
from vaultsync.notes.generated import with_generated_marker
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.audience import Audience
from vaultsync.progress import no_progress
from vaultsync.settings.config import Settings
from vaultsync.store.files import load_settings
from vaultsync.store.setup.vault_init import initialise
from vaultsync.store.status import finding_record
from vaultsync.store.working_tree import changed_paths
from vaultsync.vault import open_session

TOKEN = "ghp_" + "q7Zr2Lk9x" * 4
DAY = "Daily/2026-01-31.md"
BLANK_DAY = "# 2026-01-31\n\n## Tasks\n\n## Schedule\n\n## Log\n\n## Wins\n\n## Context\n"
CONFLICT = "<<<<<<< ours\n- Dig the bed\n=======\n- Call Maya\n>>>>>>> theirs\n"
COPY = ".conflicted:1769860800000.md"
VIEW = with_generated_marker("# Tasks\n\n- Oil the gate\n")


class Notes:
    """A vault, and what a person and the agent do in it."""

    def __init__(self, root, git, save):
        self.session = open_session(root, "me", no_progress)
        self.root, self.repo = root, self.session.repo
        self.git = lambda *args, **options: git(root, *args, **options)
        self.save = lambda files: save(root, files)

    def read(self, path):
        return (self.root / path).read_text()

    def commit(self, files, recorded=False, when=None):
        self.save(files)
        if recorded:
            finding_record.record_findings(self.repo, Settings(), self.call(rule_report.check))
        self.git("add", "-A")
        self.git("commit", "--no-verify", "-qm", "by hand", when=when)

    def call(self, function, audience="owner", **options):
        settings = load_settings(self.root)
        return function(self.repo, settings, Audience.named(audience, settings), **options)

    def check(self, **options):
        return [
            (finding.rule, finding.path, finding.line)
            for finding in self.call(rule_report.check, **options)
        ]

    def fix(self, audience="owner"):
        with self.session.call(audience) as call:
            return [(finding.rule, finding.path) for finding in fix_findings(call)]


@pytest.fixture
def notes(tmp_path, git, save, monkeypatch):
    monkeypatch.setenv("VAULTSYNC_NOW", "2026-02-03T10:00")
    return Notes(initialise(tmp_path / "vault").root, git, save)


def test_the_past_is_judged_only_on_request(notes):
    notes.commit({"Old.md": f"{TOKEN}\nOne\nTwo\n"})
    (notes.root / "Old.md").unlink()
    notes.save({"New.md": f"{TOKEN}\nOne\nTwo\nThree\n", "a.md.tmp": "x", "MEMORY.md": "- Hi\n"})
    assert notes.check() == [("dated", "MEMORY.md", 1)]
    assert notes.check(staged=True) == []
    assert {rule for rule, *_ in notes.check(everything=True)} == {"dated", "filing", "secrets"}


def test_a_recorded_finding_shows_for_as_long_as_it_holds(notes):
    notes.commit({"MEMORY.md": "- Old line\n", DAY: BLANK_DAY})
    edits = {"MEMORY.md": "- Old line\n- Oiled the gate\n", "Idea.md": "A boat\n"}
    notes.commit(edits | {DAY: BLANK_DAY.replace("## Wins", "- typed")}, recorded=True)
    notes.git("mv", "Idea.md", "Boat.md")
    notes.commit({"MEMORY.md": "# Memory\n- Old line\n- Oiled the gate\n"})
    assert [
        (problem.kind, problem.path, problem.line, problem.level)
        for problem in notes.call(rule_report.problems, changed=changed_paths(notes.repo))
    ] == [
        ("filing", "Boat.md", 1, "error"),
        ("filing", DAY, 1, "error"),
        ("dated", "MEMORY.md", 3, "error"),
    ]
    notes.save({"MEMORY.md": "- Old line\n", DAY: BLANK_DAY})
    assert notes.check() == [("filing", "Boat.md", 1)]
    (notes.repo.state_dir / "findings.json").write_text("[damaged")
    assert notes.check() == []


def test_typing_in_a_new_daily_note_is_not_nagged_about(notes):
    notes.commit({DAY: "Bought milk\n"}, recorded=True)
    assert notes.call(rule_report.problems, changed=changed_paths(notes.repo)) == []


def test_shared_learns_of_nothing_private(notes):
    notes.save(
        {
            "Journal/a.md": TOKEN,
            f"USER{COPY}": "x",
            "Secret plan.md": "---\nprivate: true\n---\n",
            "Work/b.md": "---\na: b: c\n---\n",
            "NOW.md": "x" * 9001,
            "Work/a.md": f"- {TOKEN} #private\n- {TOKEN}\n",
        }
    )
    assert len(notes.check()) == 7
    assert notes.check(audience="shared") == [("secrets", "Work/a.md", 2)]
    assert notes.fix(audience="shared") == []


def test_dates_are_fixed_in_place(notes):
    notes.commit({"MEMORY.md": "- Old line\n", DAY: BLANK_DAY})
    notes.commit({"MEMORY.md": "- Old line\n- Oiled it well\n"}, True, "2026-01-20T12:00:00Z")
    memory = "- Old line\n- Oiled it well\n* Café\n- 2026-02-30: Sailed\n"
    notes.save(
        {"MEMORY.md": memory, DAY: (BLANK_DAY + "Café\n").replace("\n", "\r\n").encode("cp1252")}
    )
    notes.git("add", "-A")
    assert len(notes.fix()) == 3
    assert notes.read("MEMORY.md") == (
        "- Old line\n- 2026-01-20: Oiled it well\n* 2026-02-03: Café\n- 2026-02-30: Sailed\n"
    )
    assert (notes.root / DAY).read_bytes().endswith(b"## Context\r\n2026-01-31: Caf\xe9\r\n")
    assert notes.check() == notes.check(staged=True) == [("dated", "MEMORY.md", 4)]
    assert "Caf" not in notes.git("log", "-p")


def test_a_misnamed_daily_note_is_moved_and_filled_in(notes):
    notes.save({"2026_1_31.md": "# 2026-01-31\n\n## Log\n\n- Bought milk\n"})
    notes.fix()
    assert notes.read(DAY) == BLANK_DAY.replace("Log\n", "Log\n\n- 2026-01-31: Bought milk\n")
    assert notes.check() == []


def test_links_follow_a_moved_note(notes):
    links = "[[Maya]], [[Maya#Work|her job]], `[[ Maya]]`\n\n| a |\n|-|\n| [[maya]] |\n"
    notes.commit({"Maya.md": "---\ntype: person\n---\n", "Work/a.md": links}, recorded=True)
    assert notes.fix() == [("filing", "Maya.md")]
    assert notes.read("Work/a.md") == (
        "[[People/Maya|Maya]], [[People/Maya#Work|her job]], `[[ Maya]]`\n\n"
        "| a |\n|-|\n| [[People/Maya\\|maya]] |\n"
    )
    assert notes.git("status", "--porcelain") == "" and notes.check() == []


def test_what_is_uncertain_is_left(notes):
    notes.commit({DAY: BLANK_DAY})
    files = {
        "2026-01-31.md": "Another\n",
        "Daily/03-04-2026.md": "x\n",
        "Picture.md": "![](img/a.png)\n",
        "Personal/Job.md": "#work\n",
        "Work/a.md": "---\ntags: [a, b\n---\n",
        "Work/b.md": "---\ndate: 2031-02-30\n---\n",
    }
    notes.save(files | {"Work/Doctor.md": "#personal\n"})
    assert notes.fix() == [("filing", "Work/Doctor.md")]
    assert {path: notes.read(path) for _, path, _ in notes.check()} == files
    assert notes.read("Personal/Doctor.md") == "#personal\n"


def test_frontmatter_values_are_quoted(notes):
    notes.save({"Work/a.md": "---\ntitle: Kiln: second firing\nn: 4 # ok\nby: @maya\n---\nSix.\n"})
    assert notes.fix() == [("frontmatter", "Work/a.md")]
    assert notes.read("Work/a.md") == (
        '---\ntitle: "Kiln: second firing"\nn: 4 # ok\nby: "@maya"\n---\nSix.\n'
    )


def test_conflicts_that_arrived_by_sync_are_folded_in(notes):
    copies = {f"MEMORY{COPY}": "- Shared\n- Owns a boat\n", f"Work/gone{COPY}": "Alone\n"}
    notes.commit({"Work/a.md": CONFLICT, "MEMORY.md": "- Shared\n- Likes tea\n", **copies})
    assert len(notes.check()) == len(notes.fix()) == 3
    assert notes.check() == [] and notes.git("status", "--porcelain") == ""
    text = notes.read("Work/a.md") + notes.read("MEMORY.md") + notes.read("Work/gone.md")
    for words in ("Dig the bed", "Call Maya", "Shared", "Owns a boat", "Likes tea", "Alone"):
        assert text.count(words) == 1


def test_a_refused_fix_loses_nothing_and_stops_no_other(notes, caplog):
    notes.commit({"Work/a.md": "- One\n"})
    notes.save({f"Work/a{COPY}": f"- {TOKEN}\n", "Idea.md": "x\n"})
    assert notes.fix() == [("filing", "Idea.md")]
    assert "Not mended" in caplog.text and TOKEN in notes.read(f"Work/a{COPY}")
    assert TOKEN not in notes.git("log", "-p")


def test_the_nightly_job_dates_new_lines_of_days_gone_by(tmp_path, git, save, monkeypatch):
    monkeypatch.setenv("VAULTSYNC_NOW", "2026-02-01T10:00")
    save(tmp_path, {DAY: BLANK_DAY + "- From before\n"})
    notes = Notes(initialise(tmp_path).root, git, save)
    typed = BLANK_DAY.replace("Tasks\n", "Tasks\n- Milk\n") + "- From before\n- Milk\n"
    notes.commit({DAY: typed, "Daily/2026-02-01.md": "- Still typing\n"})

    def night():
        with notes.session.call() as call:
            return note_fixes.date_daily_lines(call)

    assert (night(), night()) == ([DAY], [])
    assert notes.read(DAY) == typed.removesuffix("Milk\n") + "2026-01-31: Milk\n"
    assert notes.git("status", "--porcelain") == ""


@pytest.mark.parametrize("is_committed", [False, True])
@pytest.mark.parametrize("edited", [VIEW + "- Buy oil\n", "# Tasks\n- Buy oil\n"])
def test_a_hand_edit_goes_to_the_inbox(notes, edited, is_committed):
    notes.commit({"Views/Tasks.md": VIEW, "Views/Mine.md": "Never generated\n"})
    (notes.commit if is_committed else notes.save)({"Views/Tasks.md": edited})
    paths = ["Views/Mine.md", "Views/Tasks.md", "MEMORY.md"]
    inbox, view = hand_edits.move_hand_edits(notes.session, Settings(), paths)
    assert notes.read(inbox).endswith("\n\n- Buy oil\n") and "gate" not in notes.read(inbox)
    assert notes.read(view) == VIEW and notes.git("status", "--porcelain") == ""
    assert hand_edits.move_hand_edits(notes.session, Settings(), [*paths, inbox]) == []


def test_a_moved_edit_stays_private_and_its_secret_local(notes):
    view = with_generated_marker("## Health #private\n\n- Dentist\n")
    notes.commit({"Views/a.md": view})
    notes.save({"Views/a.md": view.replace("Dentist\n", f"Dentist\n- Portal {TOKEN}\n")})
    assert notes.fix() == [("generated", "Views/a.md")]
    text = notes.read("Inbox/Edit of a 2026-02-03.md")
    assert TOKEN in text and parse_note("", text).private
    assert TOKEN not in notes.git("log", "-p") and notes.check() == []


def test_the_command(notes):
    def run(*args):
        return CliRunner().invoke(main, ["-C", str(notes.root), "check", *args])

    assert (run().exit_code, run().output) == (0, "No findings.\n")
    notes.save({"MEMORY.md": "- Did the thing\n"})
    [finding] = json.loads(run("--json").stdout)
    assert list(finding) == ["rule", "path", "line", "message", "level"]
    assert run().exit_code == 1 and "error: MEMORY.md:1: " in run().output
    fixed = run("--fix", "--json")
    assert fixed.exit_code == 0 and "mended: MEMORY.md:1" in fixed.stderr
    assert [finding["level"] for finding in json.loads(fixed.stdout)] == ["warning"]
    assert run("--staged", "--all").exit_code == 2
