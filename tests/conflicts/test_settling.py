import re
from itertools import permutations

import pytest

from vaultsync import StaleError, VaultError
from vaultsync.merge.note_merge import merge_text
from vaultsync.merge.settings_merge import merge_settings
from vaultsync.work.tasks.task_merge import agree_on_state

PATH = "Guides/Pump.md"
# A text with a gap, and what fills it in the base and on each side.
SHAPES = {
    "item": ("- Before\n- Meet Ida at {}\n  - bring keys\n- After\n", "four", "five", "six"),
    "heading": ("## Spares for {}\n\n- Gasket\n", "April", "June", "May"),
    "paragraph": ("First line.\nThe pump is {} today.\nLast line.\n", "off", "dry", "wet"),
    "quote": ("> It is {} today\n", "off", "dry", "wet"),
    "row": ("| a | b |\n|---|---|\n| pump | {} |\n| kiln | 9 |\n", "1", "2", "3"),
    "header": ("| part | cost in {} |\n|---|---|\n| pump | 1 |\n", "yen", "euro", "pound"),
    "block id": ("- Meet Ida at {} ^meet\n", "four", "five", "six"),
    "code": ("Run:\n\n```sh\nprime {}\n```\n\nDone.\n", "1", "2", "3"),
    "formula": ("$$\nx = {}\n$$\n", "1", "2", "3"),
    "private": ("- Meet Ida at {} #private\n", "four", "five", "six"),
    "crlf": ("- Meet Ida at {}\r\n- After\r\n", "four", "five", "six"),
    "field": (
        "---\nzone: 4 # north\ndue: {}\n---\nMulch.\n",
        "2032-01-01",
        "2032-03-01",
        "2032-02-01",
    ),
    "nested": ("---\nbed:\n  soil: {}\n  zone: 4\n---\n- Mulch\n", "clay", "sand", "loam"),
}


def merged(base, ours, theirs):
    end = "\r\n" if "\r" in base else "\n"
    return merge_text(*(text.replace("\r", "") for text in (base, ours, theirs))).replace("\n", end)


def stored(vault, path=PATH):
    return (vault.root / path).read_bytes().decode()


@pytest.mark.parametrize("keep", ["this", "that"])
@pytest.mark.parametrize("shape", SHAPES)
def test_keeping_one_gives_that_devices_note(keyword_vault_of, git, shape, keep):
    template, *words = SHAPES[shape]
    base, *sides = map(template.format, words)
    vault = keyword_vault_of({PATH: merged(base, *sides)})
    head = git(vault.root, "rev-parse", "HEAD").strip()
    [conflict] = vault.conflicts.list()
    assert [word in text for word, text in zip(words[1:], conflict.alternatives, strict=True)] == [
        1,
        1,
    ]
    vault.conflicts.settle(conflict.id, keep)
    assert stored(vault) == sides[keep == "that"]
    assert git(vault.root, "rev-list", "--count", f"{head}..") == "1\n"
    assert git(vault.root, "status", "--porcelain") == ""


def test_keeping_both_only_takes_the_tags_off(keyword_vault_of):
    texts = {
        f"Guides/{name}.md": merged(*map(template.format, words))
        for name, (template, *words) in SHAPES.items()
    }
    vault = keyword_vault_of(texts)
    for conflict in vault.conflicts.list():
        vault.conflicts.settle(conflict.id, "both")
    for name, (_, _, one, other) in SHAPES.items():
        text = stored(vault, f"Guides/{name}.md")
        assert one in text and other in text and "#conflict" not in text


def test_neighbours_are_told_apart(keyword_vault_of):
    lines = ["Meet Ida at five", "Meet Ida at six", "Meet Ida at ten", "Buy red paint", "Buy paint"]
    text = (
        "".join(f"- {line} #conflict\n" for line in lines)
        + "- x\n- Lone #conflict\n\n`#conflict`\n"
    )
    vault = keyword_vault_of({PATH: text})
    meeting, paint, lone = vault.conflicts.list()
    assert [len(conflict.alternatives) for conflict in (meeting, paint, lone)] == [3, 2, 1]
    with pytest.raises(VaultError, match="Keep 1"):
        vault.conflicts.settle(lone.id, "that")
    for conflict, keep in ((meeting, 3), (paint, "1"), (lone, 1)):
        vault.conflicts.settle(conflict.id, keep)
    assert stored(vault) == "- Meet Ida at ten\n- Buy red paint\n- x\n- Lone\n\n`#conflict`\n"


@pytest.mark.parametrize("is_numbered", [True, False], ids=["numbered", "as released"])
@pytest.mark.parametrize("second", ["Paint the shed {1}", "Meet Bob at {0}"])
def test_three_devices_that_change_two_lines_leave_two_conflicts(
    keyword_vault_of, second, is_numbered
):
    form = f"- Meet Ida at {{0}}\n- {second}\n"
    words = [("four", "white"), ("five", "red"), ("six", "blue"), ("ten", "green")]
    base, *sides = (form.format(*pair) for pair in words)
    texts = {merged(base, merged(base, a, b), c) for a, b, c in permutations(sides)}
    texts = {text if is_numbered else re.sub(r"\(\d\)", "", text) for text in texts}
    vault = keyword_vault_of({f"Guides/{at}.md": text for at, text in enumerate(texts)})
    conflicts = vault.conflicts.list()
    versions = [sorted(lines) for lines in zip(*map(str.splitlines, sides), strict=True)]
    assert [sorted(conflict.alternatives) for conflict in conflicts] == versions * len(texts)
    reported = [(p.path, p.line) for p in vault.status().problems if p.kind == "conflict"]
    assert reported == [(conflict.path, conflict.line) for conflict in conflicts]
    for conflict, line in zip(conflicts[:2], sides[1].splitlines(), strict=True):
        vault.conflicts.settle(conflict.id, conflict.alternatives.index(line) + 1)
    assert stored(vault, "Guides/0.md") == sides[1]


@pytest.mark.parametrize(
    ("versions", "sizes"),
    [
        (
            [
                "- One #private\n- Two #private\n",
                "- One\n- Two\n",
                "- One #private\n- Two #private\n\nx\n",
            ],
            [2, 2],
        ),
        (["- Tea #private\n", "- Milk #private\n", "- Water #private\n"], [2]),
        (["- Tea\n- Go\n", "- Milk\n- Walk\n", "- Water\n- Run\n"], [2, 2]),
        (
            [
                "- Meet Ida at four\n- a\n- b\n",
                "- a\n- b\n- Meet Ida at six\n",
                "- Meet Ida by the gate at four\n- a\n- b\n",
            ],
            [2],
        ),
        (
            [
                "- Tea at four\n",
                "- Oil the gate\n- Tea with Ida and Bob by the pond\n",
                "- Tea at six\n",
            ],
            [2],
        ),
    ],
)
def test_only_versions_of_one_line_are_alternatives(keyword_vault_of, versions, sizes):
    conflicts = keyword_vault_of({PATH: merged(*versions)}).conflicts.list()
    assert [len(conflict.alternatives) for conflict in conflicts] == sizes
    assert not any("One" in str(c.alternatives) and "Two" in str(c.alternatives) for c in conflicts)
    assert "Oil" not in str(conflicts)


def test_lines_that_one_of_three_devices_rewrote_wholly_stay_apart(keyword_vault_of):
    base = "- Meet Ida at four\n- Paint the shed white\n"
    sides = [base.replace("four", "six"), "- Tea\n- Varnish\n", "- Supper\n- Paint the shed red\n"]
    vault = keyword_vault_of({PATH: merged(base, merged(base, *sides[:2]), sides[2])})
    assert [sorted(conflict.alternatives) for conflict in vault.conflicts.list()] == [
        ["- Meet Ida at six", "- Supper", "- Tea"],
        ["- Paint the shed red", "- Varnish"],
    ]


@pytest.mark.parametrize(
    "form",
    ["aliases: [Pump, {}, Well]", "stops: # in order\n  - {}\n  - Faro", "trip:\n  via: [{}]"],
)
def test_a_frontmatter_item_that_each_device_reworded(keyword_vault_of, form):
    names = ("Old quay", "North quay", "South quay", "West quay")
    base, *sides = (f"---\n{form.format(name)}\n---\nText\n" for name in names)
    vault = keyword_vault_of({PATH: merged(base, merged(base, *sides[:2]), sides[2])})
    [conflict] = vault.conflicts.list()
    assert [text.partition(": ")[2] for text in conflict.alternatives] == list(names[1:])
    vault.conflicts.settle(conflict.id, 2)
    assert stored(vault) == sides[1]


def test_privacy(keyword_vault_of):
    came_back = merged("- Pay Ida #private\n", "- Pay Ida\n", "- Pay Ida #private\n- Other\n")
    half = "- At five #conflict\n- At six #private #conflict\n  - hush\n"
    vault = keyword_vault_of({PATH: came_back, "Guides/Half.md": half})
    assert vault.conflicts.list(audience="shared") == []
    rivals, mark = vault.conflicts.list()
    with pytest.raises(VaultError, match="Only the owner"):
        vault.conflicts.settle(mark.id, 2, audience="shared")
    vault.conflicts.settle(rivals.id, 1)
    vault.conflicts.settle(mark.id, 2)
    assert stored(vault, "Guides/Half.md") == "- At five #private\n  - hush\n"
    assert stored(vault) == "- Pay Ida\n- Other\n"


def test_a_setting(keyword_vault_of, save):
    vault = keyword_vault_of({})
    sides = (f"format: 1\nmodel: none\nhot:\n  cap: {n}\n".encode() for n in (9000, 7000, 8000))
    save(vault.root, {"vaultsync.yaml": merge_settings(*sides)})
    assert vault.conflicts.list(audience="shared") == []
    [conflict] = vault.conflicts.list()
    assert conflict.alternatives == ["hot.cap: 8000", "hot.cap: 7000"]
    vault.conflicts.settle(conflict.id, "that")
    assert stored(vault, "vaultsync.yaml") == "format: 1\nmodel: none\nhot:\n  cap: 7000\n"


@pytest.mark.parametrize(("keep", "state"), [(1, ("done", None)), (2, ("waiting", "Sign [p. 2]"))])
def test_a_tasks_state(keyword_vault_of, save, keep, state):
    vault = keyword_vault_of({})
    path = vault.tasks.add("Oil the pump").path
    base, sides = stored(vault, path), []
    for details in ({"state": "done"}, {"state": "waiting", "action": "Sign [p. 2]"}):
        save(vault.root, {path: base})
        vault.tasks.set(1, **details)
        sides.append(stored(vault, path))
    save(vault.root, {path: merge_text(base, *agree_on_state(base, *sides))})
    vault.commit()
    [conflict] = vault.conflicts.list()
    assert conflict.alternatives == ["done", "waiting: Sign [p. 2]"]
    vault.conflicts.settle(conflict.id, keep)
    task = vault.tasks.show(1)
    assert (task.state, task.action) == state and "Another" not in stored(vault, path)


@pytest.mark.parametrize("personal", [False, True])
def test_a_fact(keyword_vault_of, save, personal):
    vault = keyword_vault_of({})
    fact = vault.facts.add("Atlas deploys from main", personal=personal)
    base = stored(vault, fact.path)
    sides = [base.replace("confidence: 0.9", f"confidence: {value}") for value in (0.5, 0.7)]
    save(vault.root, {fact.path: merge_text(base, *sides)})
    vault.commit()
    [conflict] = vault.conflicts.list()
    assert conflict.kind == "fact" and len(set(conflict.alternatives)) == 2
    assert all("Atlas deploys from main" in text for text in conflict.alternatives)
    assert not personal or vault.conflicts.list(audience="shared") == []
    vault.conflicts.settle(conflict.id, 2)
    assert stored(vault, fact.path) == sides[1]


def test_a_stale_conflict_is_not_settled(keyword_vault_of, save):
    pair = "- At five #conflict\n- At six #conflict\n"
    vault = keyword_vault_of({PATH: f"{pair}- x\n{pair}"})
    first = vault.conflicts.list()[0]
    vault.conflicts.settle(first.id, 1)
    with pytest.raises(StaleError):
        vault.conflicts.settle(first.id, 1)
    [second] = vault.conflicts.list()
    save(vault.root, {PATH: pair.replace("six", "ten")})
    with pytest.raises(StaleError, match="At ten"):
        vault.conflicts.settle(second.id, 1)
