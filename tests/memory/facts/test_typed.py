"""Facts that a person types, in the ways that people type them."""

import pytest

from tests.vault_helpers import places_with

SHORT = "Facts/short-term.md"
SHED, KILN, PUMP = "The shed is green", "The café has a kiln", "The pump hums"
FORMS = {
    "undated": f"- {SHED}\n- {KILN}\n- {PUMP}\n",
    "other bullets": f"* {SHED}\n+ {KILN}\n\n1. {PUMP}",
    "nested": f"- Garden:\n  - {SHED}\n    - {KILN}\n- {PUMP}\n",
    "no-break spaces": f"- {SHED}\n- {KILN}\n- {PUMP}\n".replace(" ", "\xa0"),
    "tabs": f"# Facts\n\n- {SHED}\n\t- {KILN}\n\t\t- {PUMP}\n",
    "a paragraph": f"# Facts\n{SHED}\n{KILN}\n{PUMP}\n",
    "paragraphs": f"{SHED}\n\n{KILN}\n\n> {PUMP}\n",
    "wrapped": f"- The shed\n  is green\n- {KILN}\n- {PUMP}\n",
    "copied lines": "".join(
        f"- 2031-03-20: {words} [id: f1234567]\n" for words in (SHED, KILN, PUMP)
    ),
    "twice": f"- {SHED}\n- {KILN}\n- {PUMP}\n- {SHED}\n",
    "odd attributes": (
        f"- {SHED} [Confidence:: 80%]\n- {KILN} [confidence: high]\n"
        f"- {PUMP} [references: x] [id: ]\n"
    ),
    "with other matter": (
        f"---\ntags: facts\n---\n<!-- mine -->\n\n## Home\n- {SHED}\n- {KILN}\n\n```\ncode\n```\n"
        f"\n---\n\n- {PUMP}\n"
    ),
}
SAVED = {
    "CRLF": lambda text: text.replace("\n", "\r\n").encode(),
    "BOM": lambda text: text.encode("utf-8-sig"),
    "UTF-16": lambda text: text.replace("\n", "\r\n").encode("utf-16"),
    "cp1252": lambda text: text.encode("cp1252"),
}


@pytest.mark.parametrize("form", FORMS)
def test_each_is_a_fact_that_can_be_forgotten_alone(vault, save, texts, day, form):
    save(vault.root, {SHORT: FORMS[form]})
    ids = {fact.text: fact.id for fact in vault.facts.list()}
    assert list(ids) == [SHED, KILN, PUMP]
    assert len(set(ids.values())) == 3
    assert "The shed is green (" in vault.recall("is the shed green?").text
    vault.facts.forget(ids[SHED])
    assert texts(vault, audience="shared") == [KILN, PUMP]
    vault.commit()
    day(30)
    vault.run("promote")
    stamped = vault.facts.list(audience="shared")
    assert [(fact.text, fact.date) for fact in stamped] == [(KILN, day(0)), (PUMP, day(0))]
    assert all(f"[id: {fact.id}]" in (vault.root / SHORT).read_text() for fact in stamped)


@pytest.mark.parametrize("saved", SAVED)
def test_a_file_keeps_the_way_it_was_saved(vault, save, texts, saved):
    save(vault.root, {SHORT: SAVED[saved](f"# Café\n\n- Daughter is Zoë Quince\n- {KILN}")})
    vault.facts.add(SHED)
    assert vault.sync().ok
    assert texts(vault) == ["Daughter is Zoë Quince", KILN, SHED]
    assert (vault.root / SHORT).read_bytes().startswith(SAVED[saved]("# Café\n\n- 2031-03-20"))
    assert places_with(vault, "Quince") == []


@pytest.mark.parametrize("is_committed", [True, False])
def test_an_undated_line_expires_with_no_job(vault, type_in, texts, day, is_committed):
    type_in(vault, f"- {SHED}\n")
    if is_committed:
        vault.commit()
    day(89)
    assert texts(vault) == [SHED]
    day(90)
    assert texts(vault) == []


def test_a_line_in_the_long_term_file_is_permanent(vault, type_in, texts, day):
    type_in(vault, f"- 2020-01-01: {SHED}\n", "long-term")
    vault.run("promote")
    assert texts(vault, tier="long-term") == [SHED]


def test_recalls_count_before_a_line_has_an_id(vault, type_in, texts):
    type_in(vault, f"- {SHED}\n")
    for _ in range(3):
        vault.recall("is the shed green?")
    vault.run("promote")
    assert texts(vault, tier="long-term") == [SHED]


def test_a_copied_line_is_not_cited_as_its_original(vault, save):
    save(vault.root, {SHORT: FORMS["copied lines"]})
    assert "f1234567" not in vault.recall("does the pump hum?").text


@pytest.mark.parametrize(
    "typed",
    [
        f"- {SHED} #private\n  - {KILN}\n",
        f"{SHED} #private\n{KILN}\n",
        f"## Mine #private\n- {SHED}\n- {KILN} [verified: yes]\n",
        f"---\nprivate: true\n---\n- {SHED}\n- {KILN} [verified: yes]\n",
    ],
)
@pytest.mark.parametrize("forgets", [True, False])
def test_inherited_privacy_outlasts_upkeep(vault, save, texts, typed, forgets):
    save(vault.root, {SHORT: typed})
    if forgets:
        vault.facts.forget(next(fact.id for fact in vault.facts.list() if fact.text == SHED))
    vault.run("promote")
    assert KILN in texts(vault)
    assert texts(vault, audience="shared") == vault.search("kiln", audience="shared") == []


@pytest.mark.parametrize("lead", ["- Home:\n  - ", ""])
def test_encrypting_a_line_leaves_its_neighbours_shared(vault, save, texts, lead):
    bullet = lead.rpartition("\n")[2]
    save(vault.root, {SHORT: f"{lead}Daughter is Ines\n{bullet}{SHED}\n"})
    vault.commit()
    assert texts(vault) == ["Daughter is Ines", SHED]
    assert texts(vault, audience="shared") == [SHED]


def test_the_later_of_two_typed_lines_holds(vault, type_in, texts):
    type_in(vault, "- Editor is Vim\n- Editor is Emacs\n")
    assert texts(vault) == ["Editor is Emacs"]
    vault.facts.forget(vault.facts.list()[0].id)
    assert texts(vault) == []
