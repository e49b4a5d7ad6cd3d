import pytest

from vaultsync.chat import gist
from vaultsync.chat.gist import Point


@pytest.mark.parametrize(
    ("text", "decided", "open_"),
    [
        ("Let's go with Postgres 16.2. It is cheap.", ["Let's go with Postgres 16.2."], []),
        ("**Decision:** we keep Dr. Lin", ["Decision — we keep Dr. Lin"], []),
        ("TODO:\n- [x] paint door\n- oil the hinge", [], ["TODO — oil the hinge"]),
        ("Please fix the flaky upload test", [], ["Last asked: Please fix the flaky upload test"]),
        ("Have we decided on the roof tiles?", [], []),
        ("We haven't decided on the roof tiles", [], []),
        ("If it rains, let's go with the tent", [], []),
        ("Off the record, we decided to sell the house", [], []),
        ("We decided the door code is 4821", [], []),
        ("We decided to change the wifi password to swordfish", [], []),
        ("> We decided to sell the house", [], []),
        ("```\nWe decided to sell the house\n```", [], []),
        ("thanks, good night", [], []),
    ],
)
def test_the_gist(text, decided, open_):
    messages = [Point(text, True)]
    assert [point.text for point in gist.decisions(messages)] == decided
    assert [point.text for point in gist.work_in_progress(messages)] == open_


def test_an_assistants_small_steps_are_no_decisions_and_no_open_work():
    steps = ["Let's use the old fixture. We decided to look first.", "I'm now running the tests."]
    last = "I went with a short name. I chose SQLite because the disk is small."
    messages = [Point("go on", True), *(Point(words, False) for words in (*steps, last))]
    assert [point.text for point in gist.decisions(messages)] == [last.partition(". ")[2]]
    assert gist.work_in_progress(messages) == []
    assert [point.text for point in gist.work_in_progress(messages[:-1])] == steps[1:]
