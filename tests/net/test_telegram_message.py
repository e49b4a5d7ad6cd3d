import re

from hypothesis import given
from hypothesis import strategies as st

from tests.servers.telegram import Shown
from vaultsync.net.telegram_message import block, bold, html_parts, line, link


def shown(message):
    return [Shown(part) for part in html_parts(message)]


def test_a_long_message_is_split_between_lines_and_nothing_is_dropped():
    lines = ["Check valve_7 <left> & tank (B)."] * 300
    parts = [part.text for part in shown([*map(line, lines), line("🌧" * 2500), bold("End")])]
    assert "\n".join(parts[:3]).split("\n") == lines
    assert parts[3:] == ["🌧" * 2048, "🌧" * 452 + "\nEnd"]


def test_text_is_never_markup():
    text = '<b>x</b> &amp; <a href="https://example.org">y</a> </pre><pre>'
    [part] = shown(
        [line(text), bold(text), block(text), link(text, 'https://example.org/?a&b="c"')]
    )
    assert part.text == "\n".join([text] * 4)
    assert part.links == ['https://example.org/?a&b="c"']


def test_only_a_web_address_is_a_link():
    assert html_parts([link("Open", "javascript:alert(1)"), link("Me", "tg://user?id=1")]) == [
        "Open\nMe"
    ]


def test_a_long_table_is_one_block_in_each_part():
    rows = [f"{number:<6}{'x' * 30}" for number in range(200)]
    parts = html_parts([block("\n".join(rows))])
    assert [re.findall("</?pre>", part) for part in parts] == [["<pre>", "</pre>"]] * 2
    assert "\n".join(Shown(part).text for part in parts).split("\n") == rows


def test_no_link_is_lost_past_the_hundredth():
    links = [link("a", f"https://example.org/{number}") for number in range(250)]
    for message in (links, [line(*links)]):
        assert [len(part.links) for part in shown(message)] == [100, 100, 50]


def test_long_addresses_are_spread_over_messages():
    addresses = [f"https://example.org/{'菜' * 100}/{number}" for number in range(60)]
    links = [link("a", address) for address in addresses]
    for message in (links, [line(*links)]):
        assert [address for part in shown(message) for address in part.links] == addresses


def test_an_address_that_telegram_would_drop_is_written_out():
    for address in ("http://nas:8420/a.md", "http://me.too@nas", "https://a.org/" + "x" * 9500):
        text = "".join(part.text for part in shown([link("Plan", address)]))
        assert text == f"Plan ({address})"
    for address in ("http://192.168.1.4:8420/a", "http://[fd00::4]:8420/a"):
        assert shown([link("Plan", address)])[0].links == [address]


def test_a_long_line_breaks_after_a_word_and_never_inside_a_sign():
    assert all(part.text.endswith("seventeen ") for part in shown([line("seventeen " * 900)]))
    for sign in ("👩‍👩‍👧", "e\u0301", "👍🏽"):
        parts = shown([line("x" + sign * 3000)])
        assert "".join(part.text.replace(sign, "") for part in parts) == "x"


def test_a_blank_message_has_no_parts_and_broken_text_can_be_sent():
    assert html_parts([line(), line("  \n")]) == []
    assert html_parts([line("a\ud800b\0")]) == ["a\ufffdb\ufffd"]


texts = st.builds(
    str.__mul__, st.text("a <&>\n🌧菜\u0301", max_size=6), st.sampled_from([1, 9, 900])
)
spans = st.one_of(
    *(texts.map(style) for style in (line, bold, block)),
    texts.filter(bool).map(lambda text: link(text, "https://example.org")),
)


@given(st.lists(st.lists(spans, max_size=4).map(lambda parts: line(*parts)), max_size=8))
def test_any_message_arrives_whole_in_parts_that_telegram_takes(message):
    given = "".join(span.text for row in message for span in row.spans)
    assert "".join("".join(part.text for part in shown(message)).split()) == "".join(given.split())
