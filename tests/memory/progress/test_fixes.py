import pytest

from tests.vault_helpers import origin

ERROR = "```\npsycopg.OperationalError: SSL SYSCALL error: EOF detected\n```"
FIX = "The cause was pgbouncer closing idle connections. I turned on pool_pre_ping."
LATER = "Add a logout button", "The cause of the gap was a margin. Added the button."


@pytest.mark.parametrize("project", ["atlas", "borealis"])
@pytest.mark.parametrize(
    "between",
    [
        (),
        ("Can you show me the pool's settings?", "size 5, no recycling"),
        ("The driver was too old, so I upgraded it.", "Still the same error."),
    ],
)
def test_a_known_error_brings_the_fix_that_worked(vault, talk, between, project):
    talk(12, "atlas", f"The worker died:\n{ERROR}", *between, FIX, *LATER)
    block = vault.conversations.prompt(origin("new", project), f"Got this again\n{ERROR}")
    [line] = [line for line in block.partition("Recalled:")[2].split("\n") if "SYSCALL" in line]
    assert FIX in line and "upgraded" not in line and "margin" not in line
    assert ("in atlas" in line) == (project != "atlas")
