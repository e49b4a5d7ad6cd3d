"""Open tasks and decisions come with a message that bears on them."""

import pytest

from tests.vault_helpers import origin


def told(vault, message, **more):
    """The lines of the prompt hook's block that come from tasks and decisions."""

    block = vault.conversations.prompt(origin() | more, message)
    return [line for line in block.split("\n") if "(Tasks/" in line or "(Decisions/" in line]


@pytest.fixture
def vault(starter_vault):
    vault = starter_vault("2031-01-01T09:00")
    vault.tasks.add("Book the boiler service", due="2031-03-20")
    vault.decisions.add("Which floor for the kitchen?", ["Slate", "Cork"])
    return vault


def test_an_open_task_comes_on_one_line_until_it_is_closed(vault):
    line = "- T-01, open, due 2031-03-20: Book the boiler service (Tasks/T-01.md)"
    assert told(vault, "the boiler is making a noise") == [line]
    assert told(vault, "when is the boiler service due?") == [line]
    assert told(vault, "write a haiku about rain") == []
    assert told(vault, "the boiler is making a noise", project="atlas") == []
    vault.tasks.finish(1)
    assert told(vault, "the boiler is making a noise") == []
    assert "T-01, done" in told(vault, "did I book the boiler service?")[0]


def test_a_decision_comes_with_its_options_and_then_with_the_pick(vault):
    [line] = told(vault, "what about the kitchen floor?")
    assert "Decision, open: Which floor for the kitchen? Slate or Cork" in line
    vault.decisions.pick("Which floor for the kitchen?", "Cork")
    [line] = told(vault, "what about the kitchen floor?")
    assert "decided" in line and "Picked: Cork" in line


def test_only_the_frontmatter_says_that_a_task_is_closed(vault):
    note = vault.root / "Tasks/T-01.md"
    note.write_text(note.read_text() + "\nThe engineer's form has:\nstate: done\n")
    assert "T-01, open" in told(vault, "the boiler is making a noise")[0]
