import pytest

from vaultsync.rooms.markers import MOST, Marker, markers_in


@pytest.mark.parametrize(
    ("message", "found"),
    [
        ("[blocked] no key", [("blocked", "no key")]),
        ("**[BLOCKED]**: no key", [("blocked", "no key")]),
        ("\ufeff[done]\r\nShipped\r\n", [("done", "Shipped")]),
        ("I'm [blocked] on the key", [("blocked", "I'm blocked on the key")]),
        ("Sent the post [done]", [("done", "Sent the post")]),
        ("Report posted [done]", [("done", "Report posted")]),
        ("The quote is ready to send [done]", [("done", "The quote is ready to send")]),
        ("- [done] walls\n- [blocked] no tiles", [("done", "walls"), ("blocked", "no tiles")]),
        ("[decision] Pay now or later?", [("decision", "Pay now or later?")]),
        ("[done] [done]", [("done", "")]),
    ],
)
def test_a_marker_is_found_with_its_words(message, found):
    assert markers_in(message) == [Marker(*fields) for fields in found]


@pytest.mark.parametrize(
    "message",
    [
        "Not [done] yet",
        "Reply with [done] when finished",
        "Please post [done] afterwards",
        "They posted [done] an hour ago",
        "Is it [done]?",
        "Type `[blocked]` to wake the hub",
        "```\n[blocked] in a log\n```",
        "> [blocked] as they wrote",
        'She wrote "it is [done] now"',
        "[done](https://example.org) and [[done]]",
        "<memory>\n- [blocked] recalled\n</memory>",
    ],
)
def test_a_mention_is_no_marker(message):
    assert markers_in(message) == []


@pytest.mark.parametrize(
    "words",
    [
        "Which day? Monday | Friday",
        "Which day? Monday or Friday?",
        "Which day? Options: Monday, Friday",
        "Which day? a) Monday b) Friday",
        "Which day?\n1. Monday\n2. Friday",
    ],
)
def test_options_are_read_as_people_write_them(words):
    found = markers_in(f"[decision] {words}")
    assert found == [Marker("decision", "Which day?", ("Monday", "Friday"))]


def test_a_flood_of_markers_is_capped():
    assert len(markers_in("\n".join(f"[blocked] on {n}" for n in range(500)))) == MOST
