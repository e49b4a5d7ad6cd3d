import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vaultsync import limits
from vaultsync.errors import VaultError
from vaultsync.notes.inert import inert, inert_body, inert_sentence
from vaultsync.notes.parse import parse_note


@pytest.mark.parametrize(
    ("given_text", "kept"),
    [
        ("${run()} <!-- a %%b%%", r"$\{run()} <\!-- a %\%b%\%"),
        ("`${HOME}` and ` ${x}", r"`$\{HOME}` and ` $\{x}"),
        ("[k: `] ${1+1} `", r"[k: `] $\{1+1} `"),
        ('<img src=x onerror="f()"></b>', '&#60;img src=x onerror="f()">&#60;/b>'),
        ("1 < 2 <3 <https://a.org> <a@b.org>", "1 < 2 <3 <https://a.org> <a@b.org>"),
        ("#<two words> (#<private>) #<a b=c>", "#<two words> (#<private>) #&#60;a b=c>"),
        (r"\`${x}`", r"\`$\{x}`"),
        ("[[Ida]] #deck [a: 1] 5% $3", "[[Ida]] #deck [a: 1] 5% $3"),
        (" a\r\n# b\x1b\u2028---\0", "a # b ---"),
        ("caf\udce9", "café"),
    ],
)
def test_sentence(given_text, kept):
    assert inert_sentence(given_text) == kept


@pytest.mark.parametrize("text", [" \n\0", "a" * (limits.ENTRY_CHARACTERS + 1)], ids=len)
def test_empty_and_oversized_text_is_refused(text):
    with pytest.raises(VaultError, match="The text"):
        inert_sentence(text)


@given(st.lists(st.sampled_from([*"$`{}%\\\n\r <", "${", "<!--", "```", "# ", "---"])).map("".join))
def test_inert_text_stays_inert_and_on_its_line(text):
    line = inert_sentence("a" + text)
    assert inert(line) == line
    assert not re.search(r"\$\{|<!--|%%", line)
    note = parse_note("a.md", f"- 2032-05-04: {line}\n- next\n")
    assert [entry.sentence for entry in note.entries] == [line, "next"]


@pytest.mark.parametrize(
    ("body", "stays"),
    [
        ("Run:\n```sh\necho ${HOME} <in\n\n```\nDone.", True),
        ("1. Run:\n   ~~~\n   echo ${HOME}\n   ~~~", True),
        ("````md\n```\n${a}\n```\n````", True),
        ("- a\n  ```\n${a}\n  ```", False),
        ("> ```\n\n```\n${a}\n```", False),
        ("---\n```\n---\n${a}\n```", False),
    ],
)
def test_only_a_plainly_fenced_script_stays_as_it_is(body, stays):
    assert inert_body(body) == (body if stays else body.replace("${", "$\\{"))
