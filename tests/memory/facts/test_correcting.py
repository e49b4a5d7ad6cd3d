"""A correction reaches hot memory."""

import pytest


@pytest.fixture
def vault(vault_of):
    memory = """# Memory

- 2026-01-05: The boat is moored in Leith #pinned
- 2026-01-05: Staging is slow. Atlas deploys from main, and Ada reviews.
- 2026-01-05: Maya lives in Lisbon
- 2026-01-05: The van is not parked at the quay
- 2026-01-05: The courier comes on Fridays
- 2026-01-05: The kiln is electric. Its manual is on the #pin-board
"""
    files = {"MEMORY.md": memory, "USER.md": "- 2026-01-05: User lives in Lisbon.\n"}
    return vault_of(files, "model: none")


@pytest.mark.parametrize(
    ("old", "new", "there", "gone"),
    [
        ("The boat is moored in Leith", "The boat is in Oban", "is in Oban #pinned", "Leith"),
        (
            *("Atlas deploys from main", "Atlas deploys from trunk"),
            *("Staging is slow. Atlas deploys from trunk, and Ada reviews.", "from main"),
        ),
        ("Lives in Lisbon", "Lives in Porto", "Maya lives in Lisbon", "User lives in Lisbon"),
        ("The van is parked at the quay", "The van is sold", "is not parked at the quay", "sold"),
        ("The courier comes on Fridays", "Fridays are for my chemotherapy", "Maya", "Fridays"),
        ("The kiln is electric", "The kiln is gas", "gas. Its manual is on the #pin-board", "elec"),
    ],
)
def test_only_the_line_that_states_it_changes(vault, old, new, there, gone):
    vault.facts.correct(vault.facts.add(old).id, new)
    hot = "\n".join(entry.text for entry in vault.hot.entries())
    assert (there in hot, gone in hot) == (True, False), hot


def test_it_says_what_else_was_changed_retired_or_left(vault):
    vault.hot.add("My dentist is Dr. Lin", "portrait")
    vault.hot.add("Ines thinks that her dentist is Dr. Lin too")
    wrong = vault.facts.add("My dentist is Dr. Lin")
    vault.facts.add("My bank is Triodos")
    notice = vault.facts.correct(wrong.id, "My bank is Monzo").notice
    assert "also replaces the fact “My bank is Triodos”" in notice
    assert "System/Assistant/portrait.md." in notice
    assert "Lin" not in str(vault.hot.show().portrait)
    assert "may still say the old thing: see MEMORY.md:" in notice
