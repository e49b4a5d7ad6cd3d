import pytest

from vaultsync.screening.exclusions import OffTheRecord, without_private


@pytest.mark.parametrize(
    ("message", "is_left_out", "stays_off"),
    [
        ("Off the record: I dislike Bob", True, False),
        ("this is off-the-record, but I may quit", True, False),
        ("Please don't save this. I may quit", True, False),
        ("Off the record.", True, True),
        ("Let's go off the record for the rest of this chat", True, True),
        ("From now on we are off the record", True, True),
        ("Keep this whole conversation off the record", True, True),
        ("Off the record. And from now on I want tabs", True, False),
        ('Their docs say "off the record" hides the rest of the chat', True, False),
        ("I don't remember that, when was it?", False, False),
        ("Don't store it in a global variable", False, False),
        ("Take the name off the record label", False, False),
        ("For the record, I agree", False, False),
    ],
)
def test_what_goes_off_the_record(message, is_left_out, stays_off):
    record = OffTheRecord()
    assert (record.leaves_out(message), record.is_off) == (is_left_out, stays_off)


@pytest.mark.parametrize(
    ("text", "left"),
    [
        ("a <private>b\nc</private> d <PRIVATE>e</PRIVATE>", "a (left out) d (left out)"),
        ("a <private>b <private>c</private> d</private> e", "a (left out) e"),
        ("a <private>never closed", "a (left out)"),
        ("what does `<private>` do?", "what does `<private>` do?"),
    ],
)
def test_private_parts(text, left):
    assert without_private(text) == left
