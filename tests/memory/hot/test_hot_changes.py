import pytest

from vaultsync import VaultError

MEMORY = """# Memory

- 2030-01-01: Dentist is Dr. Roe #pinned
  - Closed on Mondays
  - Café next door
- Tea
- 2030-01-03: Tea with Maya on Fridays

| Host | Port |
|---|---|
| nas | 22 |
| pi | 2222 |

Never:
- use emoji
"""


@pytest.fixture
def vault(hot_vault):
    return hot_vault({"MEMORY.md": MEMORY}, cap=9000)


def test_add_dates_a_line_and_does_not_repeat_it(hot_vault, read, git):
    vault = hot_vault({})
    done = vault.hot.add("- Packing\nfor ${the} move", "now")
    assert (done.path, done.line, done.changed) == ("NOW.md", 3, True)
    assert read(vault, "NOW.md") == "# Now\n\n- 2031-03-20: Packing for $\\{the} move\n"
    assert not vault.hot.add("packing for ${the} move.", "now").changed
    assert vault.hot.add("Packing for ${the} move", "now", pin=True).changed
    assert [entry.pinned for entry in vault.hot.entries()] == [True]
    assert git(vault.root, "log", "-2", "--format=%s") == "hot: pin\nhot: add\n"


@pytest.mark.parametrize(
    "ending", ["## Health #private\n- Asthma", "## Pinned\n- A", "Ill #private"]
)
def test_an_added_line_takes_nothing_on_from_above(hot_vault, ending):
    vault = hot_vault({"MEMORY.md": f"# Memory\n\n{ending}\n"})
    vault.hot.add("The gate sticks")
    last = vault.hot.entries("shared")[-1]
    assert (last.text, last.pinned) == ("2031-03-20: The gate sticks", False)


@pytest.mark.parametrize(
    ("old", "new", "was", "becomes"),
    [
        (
            "dr.  roe",
            "Barber is Mr. Lin",
            "2030-01-01: Dentist is Dr. Roe",
            "2031-03-20: Barber is Mr. Lin",
        ),
        ("Cafe\u0301", "Bakery next door", "Café next door", "Bakery next door"),
        ("2222", "80|443", "2222", "80\\|443"),
        ("MEMORY.md:6", "Coffee", "- Tea\n", "- 2031-03-20: Coffee\n"),
    ],
)
def test_replace_changes_only_what_holds_the_text(vault, read, old, new, was, becomes):
    assert vault.hot.replace(old, new).changed
    assert read(vault, "MEMORY.md") == MEMORY.replace(was, becomes)


@pytest.mark.parametrize(
    ("old", "gone"),
    [
        ("Dentist", MEMORY[MEMORY.index("- 2030") : MEMORY.index("- Tea")]),
        ("Mondays", "  - Closed on Mondays\n"),
        ("nas", "| nas | 22 |\n"),
        ("Host", MEMORY[MEMORY.index("| Host") : MEMORY.index("Never")]),
        ("Never", "\nNever:\n- use emoji\n"),
    ],
)
def test_remove_takes_children_along(vault, read, old, gone):
    assert old in vault.hot.remove(old).text
    assert read(vault, "MEMORY.md") == MEMORY.replace(gone, "")
    assert vault.status().ok


@pytest.mark.parametrize("old", ["Fridays", "2222", "emoji"])
def test_pin_and_unpin_any_kind_of_entry(vault, read, old):
    def is_pinned():
        return next(entry.pinned for entry in vault.hot.entries() if old in entry.text)

    assert old in vault.hot.pin(old).text and is_pinned()
    assert not vault.hot.pin(old).changed
    assert old in vault.hot.unpin(old).text and not is_pinned()
    assert read(vault, "MEMORY.md") == MEMORY


def test_a_short_undated_line_can_be_unpinned(vault):
    vault.hot.pin("MEMORY.md:6")
    assert vault.hot.unpin("Tea #pinned").text == "2031-03-20: Tea"


def test_the_entry_that_is_being_pinned_is_not_moved_to_make_room(hot_vault, filler, read):
    vault = hot_vault({"MEMORY.md": filler(12)})
    done = vault.hot.pin("crate 00")
    assert done.moved and done.text.endswith("#pinned") and "crate 00" not in read(vault, "context")


def test_an_uncommitted_line_can_be_changed_without_committing_others(vault, read, save, git):
    save(vault.root, {"MEMORY.md": f"{MEMORY}\n- 2031-03-19: Gate\n- 2031-03-19: Fence\n"})
    vault.hot.replace("Gate", "Door")
    assert read(vault, "MEMORY.md").endswith("- 2031-03-20: Door\n- 2031-03-19: Fence\n")
    assert "Fence" not in git(vault.root, "show", "HEAD:MEMORY.md")


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda hot: hot.remove("tea"), r"2 entries .*\n  MEMORY.md:6  Tea\n  MEMORY.md:7  2030"),
        (lambda hot: hot.pin("Dentist Roe"), r"No entry .*nearest are:\n  MEMORY.md:3 "),
        (lambda hot: hot.remove(" "), "empty"),
        (lambda hot: hot.replace("Roe", "\n"), "empty"),
        (lambda hot: hot.add("Tea", "users"), "Did you mean 'user'"),
        (lambda hot: hot.add("Tea", audience="all"), "no audience"),
    ],
)
def test_refusals_name_the_cause_and_change_nothing(vault, read, call, message):
    with pytest.raises(VaultError, match=message):
        call(vault.hot)
    assert read(vault, "MEMORY.md") == MEMORY
