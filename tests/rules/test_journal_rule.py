import pytest

from vaultsync import VaultError

JOURNAL = {
    "Journal/2031-03-01.md": "I fear that the orchard will have to be sold before the winter.\r\n"
    "Nobody knows about the second barn.\r\n我担心果园在冬天之前就得卖掉。\r\n"
}


@pytest.fixture
def vault(vault_of):
    return vault_of(JOURNAL, "model: none")


@pytest.mark.parametrize(
    "text",
    [
        "She wrote that THE ORCHARD will have to be *sold* before the winter, sadly",
        'From the diary: "Nobody knows about the second barn."',
        "日记里写着果园在冬天之前就得卖掉",
    ],
)
def test_a_quote_is_refused_unless_it_stays_private(vault, text):
    with pytest.raises(VaultError, match="quotes the journal") as refusal:
        vault.log(text)
    assert "orchard" not in str(refusal.value)
    assert vault.log(f"{text} #private").changed


def test_the_same_subject_in_other_words_is_no_quote(vault):
    assert vault.log("Talked about whether the orchard will have a good winter").changed


def test_a_hand_edit_is_found_staged_and_once_committed(vault, save, git):
    quote = "# Plans\n\n> the orchard will have to be sold before the winter\n"
    save(vault.root, {"Work/Plans.md": quote, "Personal/Plans.md": quote})
    git(vault.root, "add", "-A")
    assert [(finding.rule, finding.path, finding.line) for finding in vault.check(staged=True)] == [
        ("journal", "Work/Plans.md", 3)
    ]
    git(vault.root, "reset", "-q")
    vault.commit()
    assert [(problem.kind, problem.path) for problem in vault.status().problems] == [
        ("journal", "Work/Plans.md")
    ]
    save(vault.root, {"Work/Plans.md": "# Plans\n"})
    assert vault.status().ok


def test_a_conflict_copy_of_a_private_note_and_a_masked_tag_stay_private(vault_of):
    files = {
        "USER.conflicted:1700000000.md": "Keeps walruses.\n",
        "USER (Conflicted copy phone 203103011200).md": "Keeps walruses.\n",
        "Guides/Door.md": "- The walruses' door has password: Xy7-kq92-Lm4z#private\n",
    }
    vault = vault_of(files, "model: none")
    assert len({hit.path for hit in vault.search("walruses")}) == 3
    assert vault.search("walruses", audience="shared") == []
