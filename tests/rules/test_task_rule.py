import pytest

from vaultsync.rules.all_rules import review
from vaultsync.rules.change import Change
from vaultsync.settings.config import Settings


def findings(front, old=None, path="Tasks/T-07.md"):
    before = {path: f"---\n{old}\n---\n"} if old else {}
    change = Change({path: f"---\n{front}\n---\n"}, lambda name: before.get(name, ""), Settings())
    return [(finding.line, finding.message) for finding in review(change, "task")]


@pytest.mark.parametrize(
    ("front", "line", "words"),
    [
        ("title: x\nstate: blocked", 3, "open, doing"),
        ("state: [open, done]", 2, "more than one"),
        ("title: x\nState: Waiting", 3, "no `action`"),
        ("state: waiting\nowner: ME\naction: ' '", 4, "no `action`"),
        ("state: waiting\nowner: kitchen\nneeds: A pen", 2, "no `action`"),
        ("due: Friday", 2, "2026-01-31"),
        ("id: seven", 2, "T-07"),
        ("id: T-08", 2, "file name"),
        ("uid: 12345", 2, "`uid`"),
    ],
)
def test_what_is_refused(front, line, words):
    ((number, message),) = findings(front)
    assert number == line and words in message


@pytest.mark.parametrize(
    "front",
    [
        "title: Bare",
        "STATE: [Doing]\nid: t-7\ndue:\ncolour: red",
        "state: waiting\naction: Sign page 2\ndue: 2031-03-20T09:00",
        "state: waiting\nowner: '[[Rooms/kitchen]]'",
        "type: guide\nstate: draft",
    ],
)
def test_what_passes(front):
    assert findings(front) == []


def test_only_what_a_change_adds_is_judged():
    assert findings("state: blocked\ntitle: x", "state: blocked") == []
    assert findings("state: stuck", "state: blocked")
    assert findings("state: blocked", path="Work/T-07.md") == []


def test_a_uid_never_changes():
    assert "never changes" in findings("uid: ubbbb", "uid: uaaaa")[0][1]
    assert findings("uid: ubbbb", "title: x") == []
