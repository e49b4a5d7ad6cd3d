import pytest

from vaultsync.index.relations import inverse, is_known_relation
from vaultsync.statements.stated_relations import StatedRelation, relations_in


@pytest.mark.parametrize(
    ("text", "ties"),
    [
        ("Daughter is Ines", [(None, "daughter", "Ines")]),
        ("Ines is my daughter.", [(None, "daughter", "Ines")]),
        ("My daughter’s name is Inês", [(None, "daughter", "Inês")]),
        ("Daughter is [[People/Ines]] #family", [(None, "daughter", "Ines")]),
        ("I have a daughter called Ines", [(None, "daughter", "Ines")]),
        ("My dentist is now Dr. Lin.", [(None, "dentist", "Dr. Lin")]),
        ("Mum is Ana de Souza", [(None, "mother", "Ana de Souza")]),
        ("Best friend is Callum", [(None, "friend", "Callum")]),
        ("Has two kids, Ana and Leo", [(None, "child", "Ana"), (None, "child", "Leo")]),
        ("Sons are Al, Bo and Cy", [(None, "son", "Al"), (None, "son", "Bo"), (None, "son", "Cy")]),
        ("Son Tom is allergic to nuts", [(None, "son", "Tom")]),
        ("Maya's boss is Tom", [("Maya", "manager", "Tom")]),
        ("Tom is Maya's brother", [("Maya", "brother", "Tom")]),
        ("Tom is the brother of Maya", [("Maya", "brother", "Tom")]),
        ("Is married to Ravi", [(None, "spouse", "Ravi")]),
        ("I work at Acme Labs as a tester", [(None, "works at", "Acme Labs")]),
        ("Sister Ana works at Acme", [(None, "sister", "Ana"), ("Ana", "works at", "Acme")]),
        ("Has a dog named Rex", [(None, "pet", "Rex")]),
    ],
)
def test_relations(text, ties):
    assert relations_in(text) == [StatedRelation(*tie) for tie in ties]


@pytest.mark.parametrize(
    "text",
    [
        "Daughter is 7",
        "Daughter is allergic to Penicillin",
        "Wife is Portuguese",
        "Wife is a Google engineer",
        "Dentist is on holiday",
        "Dentist is not Dr. Roe",
        "Dentist was Dr. Roe",
        "No longer works at Acme",
        "Sister works at Acme",
        "Sister's husband is Tom",
        "Ines is my daughter's teacher",
        "Parent process is Init",
        "",
    ],
)
def test_no_relation(text):
    assert relations_in(text) == []


@pytest.mark.parametrize(
    "text",
    ["Mom is Ana", "Boss is Ana", "Coworker is Ana", "Grandma is Ana", "Reports to Ana"],
)
def test_the_graph_knows_the_relation_from_both_ends(text):
    (tie,) = relations_in(text)
    assert is_known_relation(tie.relation)
    assert is_known_relation(inverse(tie.relation))


def test_a_tie_tells_people_from_firms():
    texts = ["Son is Al", "Works at Acme", "Works on Atlas", "Cat is Miso"]
    kinds = [relations_in(text)[0].kind for text in texts]
    assert kinds == ["person", "organisation", "project", "pet"]
