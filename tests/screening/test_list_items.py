import re

import mistune
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from vaultsync.notes.conflict_markers import conflict_markers
from vaultsync.notes.episode_format import ENCRYPTED_SENTENCE, read_messages
from vaultsync.notes.frontmatter import Frontmatter
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.secrets import find_secrets
from vaultsync.screening import list_items
from vaultsync.screening.redaction import Redacted

LEAD, MARK = "- 2026-01-31 14:05: Me: ", "[id: said-c00000000-00000000]"
NEXT = "- 2026-01-31 14:06: Assistant: Next [id: said-c11111111-11111111]"
PIECES = [
    *"${x} #tag # ## [[a/b|c]] [a](b) ![](u) <!-- --> %% <b> ` `` ``` ~~~ ```` $$ $a".split(),
    *"\\ | é".split(),
    *"--- === *** - + * > 1. § <<<<<<< ======= >>>>>>> space-lua py word &#35; |-| `=x`".split(),
    *["\n", "\n", "\n", "\n\n", "\r", "\u2028", " ", "    ", "\t", "\xa0", "\0", "\n```", "\n- "],
    *["- [ ] ", "[k: v]", "k:: v", "[a]: b.md", "[sealed: v1.k.x]", "\n```space-lua\n"],
    *["[id: said-c22222222-22222222]", "- 2026-01-31 14:07: Me: x", "#private"],
]


def item(text, size=1000):
    passages = Redacted(list_items.clean_text(text)).cut(size)
    return list_items.item(LEAD, [passage.text for passage in passages], MARK)


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join), st.sampled_from([1000, 40]))
@example("`=x`-->`=x`", 1000)
@example("`word`=x`", 1000)
def test_no_text_does_anything(text, size):
    note = f"{item(text, size)}\n{NEXT}\n"
    first, second = read_messages(note, Frontmatter())
    assert (first.id, second.lines) == (MARK[5:-1], ["Next"])
    assert (
        note.count("[id: said-") == 2
        and not ENCRYPTED_SENTENCE.search(note)
        and not conflict_markers(note)
    )
    parsed = parse_note("a.md", note)
    assert not parsed.private and parsed.entries[-1].text == NEXT[2:]
    assert sum(len(entry.attributes) for entry in parsed.entries) == 2
    assert sum(bool(entry.speaker) for entry in parsed.entries) == 2
    assert not any(e.tags or e.links or e.task or e.anchors or e.private for e in parsed.entries)
    [whole] = mistune.create_markdown(renderer=None)(note)
    assert len(whole["children"]) == 2
    html = mistune.html(note)
    assert set(re.findall(r"<(\w+)", html)) <= set(
        "ul ol li p pre code em strong del blockquote br table thead tbody tr th td".split()
    )
    assert set(re.findall(r'class="language-([^"]*)', html)) <= {"py"}
    prose = re.sub(r"(?ms)^  (`{3,})\w*\n.*?^  \1$", "", note)
    assert not re.search(r"\$\{|<|%%|```", prose)
    assert not re.search(r"(?<!<pre>)<code>\s*\$?=", html)


@given(st.lists(st.sampled_from(PIECES), max_size=25).map("".join))
def test_no_word_is_lost(text):
    [message] = read_messages(item(text), Frontmatter())
    kept = "\n".join(message.lines)
    assert kept.count("word") == text.count("word") and kept.count("é") == text.count("é")


@settings(max_examples=500)
@given(
    st.lists(
        st.sampled_from(
            [*'password api_key token : = ` " # x9Kq2mZ7'.split(), " ", " is ", "\n", "\0"]
        )
    ).map("".join),
    st.sampled_from(["Me", "Password"]),
)
def test_no_item_is_refused_as_a_secret(text, speaker):
    sealed = ["[sealed: v1.k0123456789a.abcd2345efgh67]"] * text.count("\0")
    written = list_items.item(f"- 2026-01-31: {speaker}: ", [text], MARK, sealed)
    assert not find_secrets(f"{written}\n{NEXT}") and MARK in written.split("\n")[0]
    assert len(ENCRYPTED_SENTENCE.findall(written)) == len(sealed)


@pytest.mark.parametrize(
    ("text", "written"),
    [
        ("Use `ls -l`, **not** C#", f"Use `ls -l`, **not** C&#35; {MARK}"),
        ("## Plan\n- one\n  - two\n\nEnd", f"**Plan** {MARK}\n  - one\n    - two\n\n  End"),
        ("`=x` or `y` or `$=z`", f"&#96;=x&#96; or `y` or &#96;$=z&#96; {MARK}"),
        ("1. one\n2. two", f"{MARK}\n  1. one\n  2. two"),
        ("| a |\n|---|\n| b |", f"{MARK}\n  | a |\n  |---|\n  | b |"),
        (
            "Try:\n```python\nif a[0]:  # ${x}\n\n\tb()\n```\nDone",
            f"Try: {MARK}\n  ```python\n  if a[0]:  # ${{x}}\n\n  \tb()\n  ```\n  Done",
        ),
        ("~~~\n```\nx", f"{MARK}\n  ````\n  ```\n  x\n  ````"),
        ("```space-lua\nrun()\n```", f"(space-lua) {MARK}\n  ```\n  run()\n  ```"),
    ],
)
def test_it_reads_as_it_was_typed(text, written):
    assert item(text) == LEAD + written


def test_a_cut_keeps_both_ends_and_says_how_much_is_missing():
    log = "\n".join(f"line {number:03}" for number in range(500))
    lines = item(f"It fails:\n```\n{log}\n```\nWhy?", 200).split("\n")
    cut = lines.index("  (… 4,347 characters cut …)")
    assert lines[cut - 3 : cut] == ["  line 014", "  ```", ""]
    assert lines[cut + 1 : cut + 4] == ["", "  ```", "  line 498"]
    assert lines[-2:] == ["  ```", "  Why?"]
