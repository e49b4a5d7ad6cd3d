import pytest

from vaultsync.notes.inline import read_inline
from vaultsync.notes.links import Link, Resolver, link_to, readable, wikilink

PUMP = "Kit/Bilge Pump 3.5.md"
NOTES = [PUMP, "Log.md", "Boat/Log.md", "Boat/Sails/Jib.md", "Shop/Jib.md", "Shop/jib.md"]
NOTES += ["Cafe\u0301.md", "tide table.md", "tide_table.md"]


@pytest.mark.parametrize(
    ("typed", "source", "path"),
    [
        ("[[Kit/Bilge Pump 3.5#Wiring|the pump]]", "", PUMP),
        ("[[bilge pump 3.5]]", "", PUMP),
        ("[[/Kit/Bilge Pump 3.5.md]]", "Boat/Log.md", PUMP),
        ("[pump](Kit/Bilge%20Pump%203.5.md)", "Boat/Log.md", PUMP),
        ("[pump](../Kit/Bilge%20Pump%203.5.md#Wiring)", "Boat/Log.md", PUMP),
        ("[[Log]]", "Boat/Plan.md", "Log.md"),
        ("[log](Log.md)", "Boat/Plan.md", "Boat/Log.md"),
        ("[[./Log]]", "Boat/Plan.md", "Boat/Log.md"),
        ("[[Jib]]", "Boat/Plan.md", "Boat/Sails/Jib.md"),
        ("[[Jib]]", "Log.md", "Shop/Jib.md"),
        ("[[jib]]", "Boat/Plan.md", "Shop/jib.md"),
        ("[[sails/jib]]", "", "Boat/Sails/Jib.md"),
        ("[[CAFÉ]]", "", "Cafe\u0301.md"),
        ("[[tide_table]]", "", "tide_table.md"),
        ("[[#Wiring]]", PUMP, PUMP),
        ("[[/Jib]]", "Boat/Plan.md", None),
        ("[jib](/Sails/Jib.md)", "Boat/Plan.md", None),
        ("[[/boat/log]]", "", "Boat/Log.md"),
        ("[[tide-table]]", "", None),
        ("[[ails/Jib]]", "", None),
        ("[[../../Log]]", "Boat/Plan.md", None),
    ],
)
def test_resolution(typed, source, path):
    (link,) = read_inline(typed).links
    assert Resolver(NOTES).resolve(link, source) == path


@pytest.mark.parametrize("place", ["#A#B", "#^b10c", "@12", "@L2C3", "$spot"])
def test_places(place):
    assert wikilink(f"^Jib{place}|label") == Link("Jib", place)


def test_attachments():
    assert Link("chart.PDF").is_attachment
    assert not Link("Node.js").is_attachment


def test_readable():
    text = f"{link_to(PUMP, 'it')}, [[Boat/Log#May]] &#33337;"
    assert readable(text) == "it, Log May 船"
