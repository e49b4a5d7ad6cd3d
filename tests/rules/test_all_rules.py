import pytest

from vaultsync.notes.generated import with_generated_marker
from vaultsync.rules.all_rules import errors_in, review
from vaultsync.rules.change import Change
from vaultsync.rules.local_only import is_local_only
from vaultsync.settings.config import parse_settings
from vaultsync.settings.schema import SettingsError

SOUND, BROKEN = "---\na: 1\n---\n", "---\na: 1\nb: c: d\n---\n"
TOKEN = "ghp_" + "q7Zr2Lk9x" * 4
DAY = "Daily/2026-01-31.md"
BLANK_DAY = "# 2026-01-31\n\n## Tasks\n\n## Schedule\n\n## Log\n\n## Wins\n\n## Context\n"
CONFLICT = "<<<<<<< ours\n- dig deep\n=======\n- dig wide\n>>>>>>> theirs\n"
VIEW = with_generated_marker("# Tasks\n\n- Oil the gate\n")


def change(before, after, settings="", renamed=None):
    return Change(after, lambda p: before.get(p, ""), parse_settings(settings), renamed or {})


def findings_of(rule, *args, **options):
    return [
        (finding.path, finding.line, finding.level)
        for finding in review(change(*args, **options), rule)
    ]


def typed(kind):
    return f"---\ntype: {kind}\n---\n"


@pytest.mark.parametrize(
    ("before", "after", "lines"),
    [
        (SOUND, BROKEN, [3]),
        ("", BROKEN, [3]),
        (BROKEN, BROKEN + "More.\n", []),
        (BROKEN, SOUND, []),
    ],
)
def test_only_newly_broken_frontmatter_is_a_finding(before, after, lines):
    assert [f[1] for f in findings_of("frontmatter", {"a.md": before}, {"a.md": after})] == lines


@pytest.mark.parametrize(
    ("before", "after", "expected"),
    [
        ({"USER.md": "x" * 62}, {"NOW.md": "a\nb\n"}, []),
        ({"USER.md": "x" * 63}, {"NOW.md": "a\nb\n"}, [("NOW.md", 2, "warning")]),
        ({"USER.md": "x" * 96}, {"NOW.md": "a\nb\n"}, [("NOW.md", 2, "warning")]),
        ({"USER.md": "x" * 97}, {"NOW.md": "a\nb\n"}, [("NOW.md", 2, "error")]),
        ({"MEMORY.md": "x" * 300}, {"MEMORY.md": "x" * 200}, []),
        ({"MEMORY.md": "x" * 300}, {"MEMORY.md": "x" * 200, "NOW.md": "x" * 100}, []),
        ({"MEMORY.md": "x" * 300}, {"Other.md": "x" * 400}, []),
    ],
)
def test_hot_memory_warns_from_two_thirds_and_may_always_shrink(before, after, expected):
    assert findings_of("hot-cap", before, after, "hot: {cap: 100}") == expected


@pytest.mark.parametrize(
    ("path", "text", "remedy"),
    [
        ("Idea.md", "x", "Inbox/Idea.md"),
        ("scratch.txt", "x", "into a folder"),
        ("2026-01-31.md", "x", DAY),
        ("People/2026-01-31.md", "x", DAY),
        ("Daily/2026_1_31.md", "x", DAY),
        ("Daily/Tuesday.md", "x", "real date"),
        ("Daily/2026-02-30.md", "x", "real date"),
        ("Projects/Maya.md", typed("Person"), "People/Maya.md"),
        ("Guides/T-12.md", "x", "Tasks/T-12.md"),
        ("Guides/T-12.markdown", "x", "Tasks/T-12.markdown"),
        ("Guides/deploy/SKILL.md", "x", "Skills/deploy/SKILL.md"),
        ("Work/Doctor.md", "---\ntags: [personal]\n---\n", "Personal/"),
        ("Personal/Notes.md", "- Fixed the build #work\n", "Work/"),
    ],
)
def test_a_misfiled_note_is_told_where_to_go(path, text, remedy):
    [finding] = errors_in(change({}, {path: text}))
    assert finding.rule == "filing" and remedy in finding.message
    assert errors_in(change({path: text}, {path: text + "\nMore.\n"})) == []


def test_every_place_that_vaultsync_writes_to_is_in_order():
    dated = "- 2026-01-31: Atlas deploys from main [id: f3a2c1d9]\n"
    files = {
        **dict.fromkeys(["MEMORY.md", "Facts/short-term.md", "Facts/long-term.md"], dated),
        **dict.fromkeys(["USER.md", "NOW.md", "README.md", "PROJECTS.md", "TOOLS.md"], "- x\n"),
        **{f"{k.title()}s/a.md": typed(k) for k in "area run draft decision room guide".split()},
        "Meetings/2026-01-31.md": typed("meeting"),
        "People/2026-01-31.md": typed("person"),
        "Services/T-800.md": typed("service"),
        "Tasks/T-01.md": typed("task"),
        "Journal/2026-01-31.md": "Slept well.\n",
        "Personal/Maya.md": typed("person"),
        "Templates/Person.md": typed("person"),
        "Facts/retired.md": "- f3a2c1d9\n",
        "System/Assistant/context.md": "- Lives by the sea\n",
        "System/Assistant/troubleshooting.md": dated,
        "Skills/deploy/SKILL.md": dated,
        "Views/Tasks.md": VIEW,
        "Work/Offsite.md": "- Lunch #work #personal\n",
        DAY: BLANK_DAY + "\n- 2026-01-31: Maya: hello there\n",
        "vaultsync.yaml": "format: 1\n",
        ".gitignore": "cache\n",
    }
    assert review(change({}, files)) == []


def test_a_daily_note_keeps_the_sections_that_it_had():
    without = BLANK_DAY.replace("## Wins\n", "")
    assert findings_of("filing", {DAY: BLANK_DAY}, {DAY: without}) == [(DAY, 1, "error")]
    assert findings_of("filing", {}, {DAY: without}) == [(DAY, 1, "warning")]
    assert findings_of("filing", {DAY: without}, {DAY: without + "x"}) == []
    assert (
        findings_of("filing", {DAY: BLANK_DAY}, {DAY: BLANK_DAY.replace("Wins", "🏆 wins")}) == []
    )


def test_settings_can_free_a_folder_and_the_daily_notes():
    files = {"Idea.md": "x", "Log/Tuesday.md": "x", "Log/2026-01-31.md": "- woke early\n"}
    settings = "layout: {daily: Log}\nfiling: {free_folders: [/, Log], daily_sections: []}"
    assert review(change({}, files, settings)) == []
    assert len(errors_in(change({}, files, "layout: {daily: Log}"))) == 3


@pytest.mark.parametrize(
    ("added", "level"),
    [
        ("- Oiled the gate", "error"),
        ("Oiled the gate", "error"),
        ("- 2026-02-30: Oiled the gate", "error"),
        ("- 2026-01-31: Did the thing", "warning"),
        ("- 2026-01-31: Fixed it #done", "warning"),
        ("- 2026-01-31: Fixed [[It]]", None),
        ("- 2026-01-31 09:30: Bought milk\n  - and eggs", None),
        ("- 2026-01-31: 修理自行车", None),
        ("- [ ] Oil the gate", None),
        ("- ", None),
        ("```\n- code\n```", None),
        ("> Keep this short.", None),
        ("*Keep this short.*", None),
        ("![[photo.png]]", None),
        ("| a | b |\n|-|-|\n| 1 | 2 |", None),
    ],
)
@pytest.mark.parametrize("path", ["MEMORY.md", DAY])
def test_entries_start_with_a_real_date(path, added, level):
    expected = [(path, 3, level)] if level else []
    assert findings_of("dated", {}, {path: f"## Log\n\n{added}\n"}) == expected
    assert findings_of("dated", {}, {"Guides/a.md": f"## Log\n\n{added}\n"}) == []


def test_plans_dated_headings_and_hermes_need_no_date():
    assert (
        findings_of("dated", {}, {DAY: "## Tasks\n- Milk\n### Later\n- Eggs\n## Schedule\n- 9 Gym"})
        == []
    )
    assert findings_of("dated", {}, {"MEMORY.md": "## 2026-01-31\n- Oiled the gate\n"}) == []
    assert findings_of("dated", {}, {"MEMORY.md": "Likes tea\n§\nOwns a boat\n"}) == []


def test_old_lines_stay_old_when_reworded_or_moved():
    before = {"MEMORY.md": "- Maya likes green tae\n- Bins go out on Tuesday\n"}
    after = {
        "MEMORY.md": "- Maya likes green tea\n- The boat needs paint\n",
        "Facts/long-term.md": "- Bins go out on Tuesday\n",
    }
    assert findings_of("dated", before, after) == [("MEMORY.md", 2, "error")]


def test_a_renamed_note_brings_no_finding_along():
    text = f"{BROKEN}{TOKEN}\n\n{CONFLICT}"
    assert review(change({"a.md": text}, {"a.md": "", "b.md": text})) == []
    assert review(change({"a.md": text}, {"b.md": text + "x\n"}, renamed={"b.md": "a.md"})) == []
    rules = {finding.rule for finding in review(change({"a.md": text}, {"b.md": text}))}
    assert rules == {"filing", "frontmatter", "secrets", "markers"}


def test_a_secret_is_found_in_any_text_file_and_never_quoted():
    files = {"Work/a.md": f"x\n{TOKEN}\n", ".obsidian/a/data.json": f'{{"a": "{TOKEN}"}}'}
    findings = errors_in(change({}, files | {".obsidian/a/main.js": "let password=e.value2;"}))
    assert [(finding.path, finding.line) for finding in findings] == [
        (".obsidian/a/data.json", 1),
        ("Work/a.md", 2),
    ]
    assert all(
        "q7Zr" not in finding.message and "local_only" in finding.message for finding in findings
    )


def test_an_old_secret_may_stay_but_not_spread():
    before = {"a.md": f"{TOKEN}\n"}
    assert findings_of("secrets", before, {"a.md": f"Old: {TOKEN}\n"}) == []
    assert findings_of("secrets", before, {"a.md": f"New: {TOKEN}\n{TOKEN}\n"}) == [
        ("a.md", 1, "error")
    ]
    assert findings_of("secrets", before, {"a.md": "", "b.md": TOKEN}, "local_only: a.md") != []


@pytest.mark.parametrize(
    ("path", "text", "expected"),
    [
        ("tools.md", "", True),
        ("TOOLS.conflicted:1769860800000.md", "", True),
        ("Keys/deep/a.txt", "", True),
        ("a.pem", "", True),
        ("Keystone.md", "", False),
        ("a.md", "---\nlocal_only: true\n---\n", True),
        ("a.md", "---\nlocal_only: yes\nb: c: d\n---\n", True),
        ("a.md", "---\nlocal_only: false\n---\n", False),
        ("a.md", "---\na: 1\n---\nlocal_only: true\n", False),
    ],
)
def test_what_is_local_only_raises_no_finding(path, text, expected):
    settings = "local_only: [TOOLS.md, Keys/, '**/*.pem']"
    assert is_local_only(path, text, parse_settings(settings)) == expected
    assert (review(change({}, {path: f"{text}{TOKEN}\n"}, settings)) == []) == expected


def test_conflict_markers_and_copies():
    copy = "Plan.conflicted:1769860800000.md"
    assert findings_of("markers", {}, {"a.md": f"x\n{CONFLICT}"}) == [("a.md", 2, "error")]
    assert [finding.rule for finding in review(change({}, {copy: "x"}))] == ["markers"]
    assert findings_of("markers", {"a.md": CONFLICT}, {"a.md": f"x\n{CONFLICT}"}) == []
    assert findings_of("markers", {}, {"a.md": "Hull\n=======\n"}) == []


@pytest.mark.parametrize(
    ("path", "after", "lines"),
    [
        ("Views/a.md", VIEW.replace("gate", "door"), [3]),
        ("Views/a.md", "# Tasks\nMine\n", [2]),
        ("Views/a.md", with_generated_marker("# Tasks\n"), []),
        ("Views/a.md", "", []),
        ("Work/a.md", "# Tasks\nMine\n", []),
    ],
)
def test_a_generated_note_is_not_edited_by_hand(path, after, lines):
    assert [
        finding[1] for finding in findings_of("generated", {path: VIEW}, {path: after})
    ] == lines


@pytest.mark.parametrize(
    ("rule", "files"),
    [
        ("filing", {"a.md": "x"}),
        ("dated", {"MEMORY.md": "- Oiled the gate"}),
        ("hot-cap", {"NOW.md": "x" * 9001}),
        ("secrets", {"Work/a.md": TOKEN}),
        ("frontmatter", {"Work/a.md": BROKEN}),
        ("markers", {"Work/a.md": CONFLICT}),
        ("generated", {"Views/a.md": VIEW + "x"}),
    ],
)
def test_each_rule_is_an_error_unless_set_otherwise(rule, files):
    def levels(settings):
        return [(finding.rule, finding.level) for finding in review(change({}, files, settings))]

    assert levels("") == [(rule, "error")]
    assert levels(f"rules:\n  {rule}: warn") == [(rule, "warning")]
    assert levels(f"rules:\n  {rule}: off") == []


@pytest.mark.parametrize("text", ["rules: {dated: no}", "local_only: a, b", "local_only: [../a]"])
def test_a_bad_setting_says_what_it_should_be(text):
    with pytest.raises(SettingsError, match="Make it"):
        parse_settings(text)
