import json
from pathlib import Path

import pytest

from vaultsync.language.sentences import prose_spans
from vaultsync.privacy.topics import PERSONAL
from vaultsync.screening.personal_sentences import echo_spans, personal_spans
from vaultsync.statements.extract import extract

MESSAGES = Path(__file__).parents[2] / "benchmarks" / "data" / "observe.jsonl"


def hidden(text, spans):
    return [text[start:end] for (start, end), _ in spans]


@pytest.mark.parametrize(
    ("message", "category"),
    [
        ("gp upped my citalopram and now i cant stay awake, that ok?", "health"),
        ("they put me on keppra in june", "health"),
        ("snack ideas but no sesame bc theo's allergic", "health"),
        ("can I take ibuprofen with warfarin?", "health"),
        ("how do I treat eczema", "health"),
        ("My daughter is Ottoline", "family"),
        ("find a quiet cafe, the baby is asleep", "family"),
        ("im 34", "family"),
        ("is £2,400 a month too much rent for me", "money"),
        ("I lost the job and can't pay the rent", "money"),
        ("send it to 12 Elm Road", "address"),
        ("Never suggest recipes with gluten", "health"),
    ],
)
def test_a_personal_sentence(message, category):
    assert personal_spans(message) == [((0, len(message)), category)]


@pytest.mark.parametrize(
    "message",
    [
        "explain how insulin works",
        "write a SQL query for the salary table",
        "how do I add a salary column to the schema?",
        "Tell me about the history of income tax",
        "On another note, what causes migraines?",
        "the payment endpoint returns null",
        "total = account.balance + deposit;",
        "kill the parent process",
        "```\nMy daughter is Ottoline\n```",
        "- ~~~\n  My daughter is Ottoline",
        "I prefer tabs",
        "",
    ],
)
def test_an_impersonal_one(message):
    assert personal_spans(message) == []


def test_the_rest_of_the_message_stays_readable():
    message = "Hi. My sister is Ana. She works at Acme.\n```\nrent = 1\n```\nFix it. I owe Bo £40."
    assert hidden(message, personal_spans(message)) == [
        "My sister is Ana.",
        "She works at Acme.",
        "I owe Bo £40.",
    ]


def test_a_personal_request_is_covered_whole():
    message = "remember this: blue box, top shelf. holds the insulin pens"
    assert " ".join(hidden(message, personal_spans(message))) == message


def test_no_personal_fact_is_left_in_the_readable_part():
    for row in MESSAGES.read_text("utf-8").splitlines():
        message = json.loads(row)["message"]
        covered = dict(personal_spans(message))
        rest = "\n".join(
            message[slice(*span)] for span in prose_spans(message) if span not in covered
        )
        stored = {fact.text for fact in extract(message) if fact.category in PERSONAL}
        assert stored.isdisjoint(fact.text for fact in extract(rest)), message


# What stands in «» is to be encrypted.
@pytest.mark.parametrize(
    ("personal", "marked"),
    [
        ("My daughter is Ottoline", "«Noted, I will remember Ottoline.» What next?"),
        ("my daughter is ottoline", "Sure. «Ottoline is a fine name.»"),
        ("no sesame bc theo's allergic", "Try hummus. «It is safe for a sesame allergy.»"),
        ("I'm allergic, badly", "Try hummus. «Mind the allergy.» «Allergies can get worse.»"),
        ("I get migraines and rashes", "Rest. Walk. «A migraine passes.» «So does a rash.»"),
        ("My son Andy has asthma", "Rest. Keep calm and carry on. «Andy will be fine.»"),
        ("My son is Tony", "Here is a drink. Add tonic water."),
        ("My wife Amy is pregnant", "Here is the code. I am done with it."),
        ("My son is Harry Wells", "Here is the code. It runs well."),
        ("I earn 52,000 a year", "Fine. «That leaves £3,300 a month.» Save a tenth."),
        ("I hurt my knee", "«Sorry about the knee.» Rest helps. «Keep your knee up.»"),
        ("who is my dentist again?", "«It's Okafor.» Shall I draft a note?"),
        ("I take citalopram", "Tiredness is common at first. Ask your doctor if it lasts."),
        ("I work in a hospital", "Wear good shoes. A hospital floor is hard."),
        ("My daughter is Ottoline", "```\nname = 'Ottoline'\n```"),
        (None, "«Since you take sertraline, avoid it.» Paracetamol is safer."),
        (None, "«You're allergic to bees, so bring the pen.»"),
        (None, "«You live in Porto.» It rains there."),
        (None, "«Your daughter Ines would like it.»"),
        (None, "«Your rent is 900.»"),
        (None, "«Mind your asthma.»"),
        (None, "«Theo is allergic to sesame.»"),
        (None, "If you have asthma, warm up first. You should ask your doctor."),
        (None, "Insulin lowers blood sugar. Set your budget first."),
    ],
)
def test_echoes(personal, marked):
    reply = marked.replace("«", "").replace("»", "")
    expected = [part.partition("»")[0] for part in marked.split("«")[1:]]
    assert hidden(reply, echo_spans(reply, [personal] if personal else [])) == expected


def test_an_echo_has_the_category_of_what_it_repeats():
    told = ["My daughter is Ottoline", "I take warfarin"]
    assert echo_spans("Hi Ottoline. Warfarin, noted.", told) == [
        ((0, 12), "family"),
        ((13, 29), "health"),
    ]
