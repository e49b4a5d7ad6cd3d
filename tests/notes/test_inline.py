import pytest

from vaultsync.notes.inline import read_inline, without_code


@pytest.mark.parametrize(
    ("text", "targets"),
    [
        ("Write `[[Name]]` for a link, as in [[Winch]].", ["Winch"]),
        ("``a ` [[No]]`` and ` [[Winch]]", ["Winch"]),
        (r"\`[[Winch]]\` but \[[No]]", ["Winch"]),
        ("![[Winch#Care]] and ![](winch.png)", ["Winch", "winch.png"]),
        (r"| [[Gear/Winch\|it]] |", ["Gear/Winch"]),
        ("[[Winch [old]]]", ["Winch [old]"]),
        ('[a](<Big Winch.md> "tip") [b](Winch_(old).md)', ["Big Winch.md", "Winch_(old).md"]),
        ("[a](C%23.md#Top)", ["C#.md"]),
        ("[a](https://example.org/a.md) [b](mailto:a@example.org) c](No.md)", []),
        ("[w]: Gear/Winch.md#Care", ["Gear/Winch.md"]),
        ("${query[[from x]]} query[[from y]] ${f({'[[No]]'})}", []),
        ("<!-- [[Winch]] -->", ["Winch"]),
        ("[crew: [[Ida]], [[Per]]]", ["Ida", "Per"]),
    ],
)
def test_links(text, targets):
    assert [link.target for link in read_inline(text).links] == targets


@pytest.mark.parametrize(
    ("text", "tags"),
    [
        (
            "#deck, (#gear/rope) **#to-do** #<two words>.",
            ["deck", "gear/rope", "to-do", "two words"],
        ),
        ("#船 #idea💡 #नाव #y2032", ["船", "idea💡", "नाव", "y2032"]),
        (r"#12 C# a#b `#code` \#escaped &#35; https://example.org/#top", []),
        ("[[Winch #Care]] [up](#top)", []),
    ],
)
def test_tags(text, tags):
    assert read_inline(text).tags == tags


@pytest.mark.parametrize(
    ("text", "attributes"),
    [
        ('[due: 2032-05-04] [said by:: "Ida"]', [("due", "2032-05-04"), ("said by", "Ida")]),
        ("[a: 1][b: 2]", [("a", "1"), ("b", "2")]),
        ("[sizes: [8, 10]] [run: `make`]", [("sizes", "[8, 10]"), ("run", "`make`")]),
        ("Boat\nowner:: [[Ida]]", [("owner", "[[Ida]]")]),
        ("[Note: this](a.md) [Note: that][ref] [https://example.org] `[a: 1]` [a: ]", []),
    ],
)
def test_attributes(text, attributes):
    assert read_inline(text).attributes == attributes


def test_anchors():
    assert read_inline("Tar $hull costs $5 or US$ten").anchors == ["hull"]


def test_without_code():
    assert without_code("a`b`c ``d`e`` `f") == "a c   `f"


@pytest.mark.parametrize("opener", ["[", "[[", "![", "[a: ", "[a](", "${", "<a:"])
def test_markup_left_open_hides_nothing(opener):
    assert read_inline(opener * 5000 + " . #end").tags == ["end"]
