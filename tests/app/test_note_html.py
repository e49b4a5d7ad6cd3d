from html.parser import HTMLParser

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vaultsync.app.note_html import render

PLACES = {"Pump": "/note/Pump.md", "Gear/Rain Gauge.md": "/note/gauge", "a.png": "/file/a.png"}
TAGS = "p a em strong del mark code pre span b img br hr ul ol li input blockquote div table "
TAGS += "thead tbody tr th td h2 h3 h4 h5 h6 kbd sup small section details summary"
ATTRIBUTES = "href src alt class id title rel loading type disabled checked start tabindex width"
OWN_AND_OUTSIDE = ("/note/", "/file/", "/tag/", "#fn", "https://")


def html(text, line=None):
    return render(text, lambda link: PLACES.get(link.target), lambda tag: f"/tag/{tag}", line)


class Inert(HTMLParser):
    def handle_starttag(self, tag, attrs):
        assert tag in TAGS.split()
        for name, value in attrs:
            assert name in ATTRIBUTES.split()
            assert name != "src" or value == "/file/a.png"
            assert name != "href" or value.startswith(OWN_AND_OUTSIDE)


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
        ('<B id="line" onclick="x">bold</B>', "<b>bold</b>"),
        ("A List<b> of <token></token>", "List&lt;b&gt; of &lt;token&gt;"),
        ("<div>\n\n</div></div>", "&lt;/div&gt;"),
        ("<details><summary>A</summary>\n\n*b*\n\n</details>", "<em>b</em></p>\n</details>"),
        ('<img src="a.png" width="50px" onload=x>', '"a.png" width="50" loading'),
        ("![[a.png|Pump|30x20]]", 'alt="Pump" width="30" height="20"'),
        ("![Pump 2](a.png)", 'alt="Pump 2" loading'),
        ("%% never closed\n\nText", "%% never closed"),
        ("`%%a%%` and 2^8", "<code>%%a%%</code> and 2^8"),
        ("Text\n\n[^spare]: Unused", "Unused"),
        ("Oil^[see [[Pump]]]", '<small>(see <a href="/note/Pump.md">'),
        ("> a | b\n> --|--\n> c | d | e", ">e</td>"),
        ("- x\n\n  | a | b |\n  |--|--|\n  | c |", ">c</td>"),
        ("Tea [from: [[Pump|said-c1-d2]]]", ">conversation</a>"),
        ("[x](javascript:alert(1))", "<p>x</p>"),
    ],
)
def test_what_is_rendered(text, expected):
    assert expected in html(text)


@pytest.mark.parametrize(
    "line", ["- [ ] Two", "## Two", "> Two", "**Two**", "1. [[Pump]]", "| Two | x |"]
)
def test_a_line_can_be_pointed_at_without_changing_the_rest(line):
    text = f"| a | b |\n|---|---|\n{line}" if "|" in line else f"One\n\n{line}"
    pointed = str(html(text, 3))
    assert pointed.count(mark := '<span id="line"></span>') == 1
    assert pointed.replace(mark, "") == html(text)


def test_a_comment_shows_when_it_is_pointed_at():
    text = "Dear Ada\n\n%%\nOffer less\n%%"
    assert ["Offer less" in page for page in (html(text), html(text, 4))] == [0, 1]


PIECES = [
    *"[ ] ( ) ! \" ' ` ``` | \n # > < * : \\ [[ ]] \n---\n".split(" "),
    *["<script>", "<img src=x onerror=x>", "<!--", "&lt;", "&#106;", " ", "a.png", "Pump", "[k: "],
    *["](javascript:x)", "](JaVa&#9;Script:x)", "](data:text/html,x)", "](//example.org/a.png)"],
    *["<javascript:x>", "https://example.org/a.png", '" onclick="x', "[x]: vbscript:x\n", "[x]"],
    *["<kbd onclick=x>", "</kbd>", "<details open>", "</details>", "%%", "-->", "[^x]", "^["],
    *['<img src="//example.org/a.png">', "<img src=a.png alt='\" onload=\"x' width=9>", "\n-|-\n"],
]


@given(st.lists(st.lists(st.sampled_from(PIECES), max_size=12).map("".join), max_size=20))
def test_nothing_in_a_note_runs_or_loads(texts):
    for text in [*texts, *(f"{start}{piece}" for start in ("[x", "![x", "[[") for piece in PIECES)]:
        Inert().feed(html(text, 1))
