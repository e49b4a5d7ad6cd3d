import pytest

from vaultsync.notes.conflict_markers import conflict_markers, original_of

START, BASE, MIDDLE, END = (sign * 7 for sign in "<|=>")
BLOCK = f"{START} HEAD\na\n{MIDDLE}\nb\n{END} origin/main\n"


@pytest.mark.parametrize(
    ("text", "lines"),
    [
        (BLOCK, [1]),
        ("\ufeff" + BLOCK.replace("\n", "\r\n"), [1]),
        (f"intro\n{BLOCK}\n{BLOCK}", [2, 8]),
        (f"{START} SB sha256:a\na\n{BASE} SB BASE sha256:b\n{MIDDLE}\n{END} SB sha256:c", [1]),
        (f"Title\n{MIDDLE}\n", []),
        (f"{START} HEAD\na\n{MIDDLE}\n", []),
        (f"{START} HEAD\na\n{END} x\n", []),
        (f"```\n{BLOCK}```\n", []),
        (f"````md\n```\n{BLOCK}```\n````\n{BLOCK}", [10]),
        (f"```\n- ```\n{BLOCK}```\n", []),
        (f"```x``` is a span\n{BLOCK}", [2]),
        ("".join(f"    {line}\n" for line in BLOCK.splitlines()), []),
        (f"{START} a\n```py\n{MIDDLE}\n```sh\n{END} b\nx\n```\n{BLOCK}", [1, 8]),
    ],
)
def test_conflict_markers(text, lines):
    assert conflict_markers(text) == lines


@pytest.mark.parametrize(
    ("path", "original"),
    [
        ("Gear/Pump.conflicted:1767225600000.md", "Gear/Pump.md"),
        ("Gear/Pump 2.1.conflicted-9f2c41ab.png", "Gear/Pump 2.1.png"),
        ("Pump (Conflicted copy Sam's phone (2) 203201311204).md", "Pump.md"),
        ("Pump.sync-conflict-20320131-120455-ABCDEF7.md", "Pump.md"),
        ("Pump.conflicted:17.sync-conflict-20320131-120455-ABCDEF7.md", "Pump.md"),
        ("Pump.md", None),
        ("Feeling.conflicted-again.md", None),
        ("Pump (Conflicted copy).md", None),
        ("Old.conflicted:17/Pump.md", None),
        (".conflicted:17.md", None),
    ],
)
def test_original_of(path, original):
    assert original_of(path) == original
