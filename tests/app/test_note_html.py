from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vaultsync.app.note_html import render

PLACES = {"Pump": "/note/Pump.md", "Gear/Rain Gauge.md": "/note/gauge", "a.png": "/file/a.png"}
TAGS = "p a em strong del mark code pre span b img br hr ul ol li input blockquote div table "
TAGS += "thead tbody tr th td h2 h3 h4 h5 h6"
ATTRIBUTES = "href src alt class id title rel loading type disabled checked start tabindex"


def html(text, line=None):
    return render(text, lambda link: PLACES.get(link.target), lambda tag: f"/tag/{tag}", line)


class Inert(HTMLParser):
    def handle_starttag(self, tag, attrs):
        assert tag in TAGS.split()
        for name, value in attrs:
            assert name in ATTRIBUTES.split()
            assert name != "src" or value == "/file/a.png"
            assert name != "href" or value.startswith(("/note/", "/file/", "/tag/", "https://"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[[Pump|the pump]]", '<a href="/note/Pump.md">the pump</a>'),
        ("[g](Gear/Rain%20Gauge.md)", '<a href="/note/gauge">g</a>'),
        ("[[Nowhere]]", 'class="missing"'),
        ("`[[Pump]]`", "<code>[[Pump]]</code>"),
        ("![[a.png]]", '<img src="/file/a.png"'),
        ("![cat](https://example.org/c.png)", ">Picture: cat</a>"),
        ("- [x] Done", "disabled checked"),
        ("Mulch [due: 2031-03-20]", "<b>due</b> 2031-03-20"),
        ("[by: [[Pump]]]", '<b>by</b> <a href="/note/Pump.md">'),
        ("Garlic #garden, not issue #12", '"/tag/garden">#garden</a>, not issue #12'),
        (
            "| a | b |\n|--:|---|\n| [[Pump|x]] | y |",
            '<td class="right"><a href="/note/Pump.md">x<',
        ),
        ("| a | b |\n|---|---|\n| [[Pump\\|x]] | y |", '<a href="/note/Pump.md">x<'),
        ("&#91;x&#93; &lt;b&gt; R&D", "[x] &lt;b&gt; R&amp;D"),
        ("```\n| [[Pump|x]] |\n```", "| [[Pump|x]] |"),
        ("[see #garden](https://example.org)", 'noopener">see #garden</a>'),
        ("Regards,\nMaya", "Regards,<br />\nMaya"),
        ("> [!tip]- Oil it\n> Yearly", '<span class="badge">tip</span> Oil it<br />'),
        ("<b>bold</b>", "&lt;b&gt;bold"),
        ("[x](javascript:alert(1))", "<p>x</p>"),
    ],
)
def test_what_is_rendered(text, expected):
    assert expected in html(text)


@pytest.mark.parametrize("line", ["- [ ] Two", "## Two", "> Two", "1. [[Pump]]", "| Two | x |"])
def test_a_line_can_be_pointed_at_without_changing_the_rest(line):
    text = f"| a | b |\n|---|---|\n{line}" if "|" in line else f"One\n\n{line}"
    pointed = str(html(text, 3))
    assert pointed.count(mark := '<span id="line"></span>') == 1
    assert pointed.replace(mark, "") == html(text)


PIECES = [
    *"[ ] ( ) ! \" ' ` ``` | \n # > < * : \\ [[ ]] \n---\n".split(" "),
    *["<script>", "<img src=x onerror=x>", "<!--", "&lt;", "&#106;", " ", "a.png", "Pump", "[k: "],
    *["](javascript:x)", "](JaVa&#9;Script:x)", "](data:text/html,x)", "](//example.org/a.png)"],
    *["<javascript:x>", "https://example.org/a.png", '" onclick="x', "[x]: vbscript:x\n", "[x]"],
]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), max_size=20))
def test_nothing_in_a_note_runs_or_loads(texts):
    for text in [*texts, *(f"{start}{piece}" for start in ("[x", "![x", "[[") for piece in PIECES)]:
        Inert().feed(html(text, 1))
