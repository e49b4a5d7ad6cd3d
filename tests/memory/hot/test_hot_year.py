import datetime
import random
import re
from collections import Counter

import pytest

CAP = 2000
SAYINGS = [
    ("memory", "Maya lent us the crate {}"),
    ("memory", "The NAS holds the share {}"),
    ("memory", "The backup failed with a timeout on {}"),
    ("memory", "Prefers the blend {} to any other"),
    ("memory", "Never mention {} in a summary"),
    ("memory", "Owes money for {} #private"),
    ("user", "Once lived at {}"),
    ("now", "Working on {}"),
]


@pytest.mark.slow
def test_a_year_of_daily_use_keeps_the_cap_and_every_entry(hot_vault, on, git, read):
    vault = hot_vault(
        {"MEMORY.md": "# Memory\n", "USER.md": "# User\n", "NOW.md": "# Now\n"},
        CAP,
        "  stable_days: 5\n  stale_days: 3\nprivacy: {encrypt_notes: false}\n",
    )
    chance, written, private, reasons = random.Random(4), [], set(), Counter()
    vault.hot.add("Allergic to peanuts", "user", pin=True)

    tidies = 0

    def size():
        return sum(len(read(vault, name)) for name in ("MEMORY.md", "USER.md", "NOW.md"))

    for number in range(365):
        on(day := datetime.date(2031, 3, 20) + datetime.timedelta(number))
        # One busy day brings more than there is room for.
        for _ in range(4 if number == 200 else 1):
            to, saying = chance.choice(SAYINGS)
            written.append(mark := f"k{len(written)}q")
            text = saying.format(mark) + " and so on" * (35 if number == 200 else 0)
            if to == "user" or "#private" in saying:
                private.add(mark)
            if number % 20 == 0:
                reasons.update(move.reason for move in vault.hot.add(text, to).moved)
                assert size() <= CAP
            else:
                with open(vault.root / f"{to.upper()}.md", "a") as file:
                    file.write(f"- {day}: {text}\n")
                git(vault.root, "commit", "--no-verify", "-am", "Edit", when=f"{day}T10:00Z")
        moves = vault.hot.tidy()
        reasons.update(move.reason for move in moves)
        tidies += bool(moves)
        assert size() <= CAP

    assert not git(vault.root, "status", "--short")
    everything = git(vault.root, "grep", "-h", "", "HEAD")
    assert Counter(re.findall(r"k\d+q", everything)) == Counter(written)
    assert set(reasons) == {"stable", "stale", "room"}
    # Each tidy leaves room for days, instead of hovering at the mark.
    assert tidies < 365 / 4
    assert "peanuts" in read(vault, "USER.md")
    assert sum(entry.pointer for entry in vault.hot.entries()) == 4
    for mark in written[::9]:
        assert mark in vault.search(mark, limit=1)[0].text
        shared = vault.search(mark, limit=1, audience="shared")
        assert (mark in repr(shared)) == (mark not in private)
    assert vault.status().ok
