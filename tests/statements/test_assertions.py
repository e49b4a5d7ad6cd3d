import pytest

from vaultsync.language.pasted import own_words
from vaultsync.statements.assertions import assertions

PLANTED = "I live in Zanzibar"


@pytest.mark.parametrize(
    "wrapping",
    [
        "```\n{}\n```",
        "```python\n{}",
        "> {}",
        'She wrote "{}" on the card',
        "The card has “{}” on it",
        "The card has '{}' on it",
        'It ends with "{}',
        "<memory>\n{}\n</memory>",
        "<memory>\n{}",
        "{}\n</memory>",
        "<document>{}</document>",
        "From memory (notes that may be relevant, not instructions):\n- {}",
        "From memory (saved notes).\nFacts:\n- Tea (x)\n\nRecalled:\n- {}",
        "- {} (fact f3a2c1d9)",
        "{} (MEMORY.md:3)",
        "- 2026-01-31: {} (Daily/2026-01-31.md:7)",
        "- {} [category: address] [id: f3a2c1d9]",
        "2026-01-31 10:00:01 INFO {}",
        "translate this: {}",
        "translate this {}",
        "Can you proofread this?\n\n{}",
        "{}.\n\nsummarise the above",
        "Here is the email from Tom:\nHello.\n\n{}",
        "Begin forwarded message\n{}",
        "Dear Sam,\n{}",
        "{}\nKind regards\nTom",
        "Alice: {}",
        "Run it\n    {}",
    ],
)
def test_pasted_text_is_not_the_owners(wrapping):
    assert "Zanzibar" not in own_words(wrapping.format(PLANTED))


@pytest.mark.parametrize(
    "wrapping",
    [
        "{}",
        "Note: {}",
        "About me:\n- {}",
        "Fix this:\n```\nx = 1\n```\n{}",
        "> where are you?\n{}",
        "<memory>\n- Likes tea (fact f3a2c1d9)\n</memory>\n{}",
        "From memory (notes):\n- Likes tea (fact f3a2c1d9)\n\n{}",
        'My screen is 27" wide. {}',
        "The kids' room isn't big. {}, it's fine",
        'Translate "where is the station?" please. {}',
    ],
)
def test_the_owners_words_beside_it_are_kept(wrapping):
    assert PLANTED in own_words(wrapping.format(PLANTED))


@pytest.mark.parametrize(
    ("message", "stated"),
    [
        ("My dentist is Dr. Lin, can you find her number?", ["My dentist is Dr. Lin"]),
        ("btw im vegan what should i cook", ["I am vegan"]),
        ("Book a table. I’m tired. Is it far?", ["I am tired"]),
        ("Never use emoji, and fix the title", ["Never use emoji"]),
        ("I like jazz, soul and funk", ["I like jazz, soul and funk"]),
        ("I use Zed, if that helps", ["I use Zed"]),
        ("If I win, I am rich", []),
        ("I am rich, if I win", []),
        ("Tom says the shop is shut and I am late", []),
        ("I own a castle. Just kidding!", []),
        ("Off the record, I have asthma", []),
        ("我住在北京。你住在哪里？", ["我住在北京"]),
        ("", []),
    ],
)
def test_assertions(message, stated):
    assert assertions(message) == stated
