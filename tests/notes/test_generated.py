import unicodedata

import pytest

from vaultsync.notes.generated import is_generated, is_hand_edited, with_generated_marker

BODY = "---\nprivate: true\n---\n# Tasks\n\n- Café order\n"
VIEW = with_generated_marker(BODY)


def test_stamping_keeps_the_text_and_can_be_repeated():
    assert VIEW.startswith(BODY) and with_generated_marker(VIEW) == VIEW
    assert is_generated(VIEW) and not is_generated(BODY) and not is_hand_edited(BODY)


@pytest.mark.parametrize(
    "saved", [VIEW, VIEW.replace("\n", "\r\n"), VIEW.rstrip(), unicodedata.normalize("NFD", VIEW)]
)
def test_merely_saving_is_no_edit(saved):
    assert is_generated(saved) and not is_hand_edited(saved)


@pytest.mark.parametrize("edited", [VIEW + "- Mine\n", "Mine\n" + VIEW, VIEW.replace("é", "e")])
def test_an_edit_anywhere_shows(edited):
    assert is_hand_edited(edited) and not is_hand_edited(with_generated_marker(edited))


def test_a_marker_shown_in_code_marks_nothing():
    assert not is_generated(f"It looks like this:\n\n```\n{VIEW}```\n")
