"""Inert text, as read by the parser that SilverBullet is built on. See live_markup.mjs."""

import json
import os
import random
import shutil
import subprocess
from pathlib import Path

import pytest

from scripts.silverbullet_env import FOLDER, PATTERNS
from tests.helpers import not_installed
from vaultsync.notes.inert import escaped_item, inert_body, inert_sentence, original_body
from vaultsync.screening.list_items import clean_text, item

TEXTS = int(os.environ.get("INERT_TEXTS", "3000"))
PIECES = [
    *'`` `$<>{}[]()|\\#%"*~^!=\t\r',
    *["${1+1}", "${1+1}", "[k: ", "[[a", "]]", "](", "<!--", "-->", "<?", "&#60;", "&#36;", "a"],
    *['<b title="', '">', "<img src=x onerror=f()>", "< ", "b>", "<div>", "</div>"],
    *["#<a b>", "<https://a.org/", "<a@b.org>", "www.a.org/", "https://a.org/", "space-lua"],
    *["\n", "\n", "\n\n", "\n- ", "\n> ", "\n1. ", "\n  ", "\n    ", "\n---\n", "\n|-|-|\n"],
    *["```", "\n```\n", "\n~~~\n", "\n  ```\n", "\n````\n", "\n```sh\n${a} <b>\n```\n"],
    *["\n  ```\n  ${a}\n  ```\n", "---\n", "<script ", "<pre>"],
]
AFTER_A_STRAY_BACKTICK = ["[k: `] ${1+1} `", "[[a`]] ${1+1} `", '<b title="`"> ${1+1} `']


@pytest.fixture
def live():
    if not (PATTERNS.exists() and shutil.which("node")):
        not_installed("SilverBullet's parser is not installed; run scripts/silverbullet_env.py.")

    def in_notes(notes):
        command = ["node", Path(__file__).with_name("live_markup.mjs"), FOLDER]
        found = json.loads(subprocess.check_output(command, input=json.dumps(notes), text=True))
        return {note: kinds for note, kinds in zip(notes, found, strict=True) if kinds}

    return in_notes


def test_the_parser_tells_live_text_from_code(live):
    found = live([*AFTER_A_STRAY_BACKTICK, "`${a}`", "```\n${a} <b>\n```"])
    assert [text for text in found if "Lua" in found[text]] == list(found) == AFTER_A_STRAY_BACKTICK


def test_no_outside_text_is_live(live):
    chance = random.Random(16)
    texts = ["".join(chance.choices(PIECES, k=chance.randint(1, 14))) for _ in range(TEXTS)]
    texts += AFTER_A_STRAY_BACKTICK
    assert len(live(texts)) > TEXTS / 3
    bodies = list(map(inert_body, texts))
    assert list(map(original_body, bodies)) == texts
    lines = [f"- 2032-05-04: {inert_sentence(text + '.')} [id: f1]\n- `" for text in texts]
    items = [f"- {escaped_item(text)}" for text in texts]
    said = [item("- 2032-05-04 09:00: Ida: ", [clean_text(text)], "[id: a]") for text in texts]
    assert live([*bodies, *lines, *items, *said]) == {}
