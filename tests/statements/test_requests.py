import pytest

from vaultsync.statements.extract import Statement, extract

PADDING = "It should take a list of rows and give back the totals for each month. " * 7


def learned(message):
    return [statement.text for statement in extract(message)]


@pytest.mark.parametrize(
    ("message", "facts"),
    [
        ("remember this: gave the ladder back to noor", ["Gave the ladder back to noor"]),
        ("Remember that Ravi borrowed the sander.", ["Ravi borrowed the sander"]),
        ("oh and remember that the fuse box is up top", ["The fuse box is up top"]),
        ("Please remember that Ravi has it, and Bo doesn't", ["Ravi has it, and Bo doesn't"]),
        ("remember that I might leave Acme if it sells", ["I might leave Acme if it sells"]),
        ("remember my locker is by the stairs", ["My locker is by the stairs"]),
        ("remember I'm left-handed", ["I'm left-handed"]),
        ("don’t forget that the van is due back on friday", ["The van is due back on friday"]),
        ("make a note: paint is Dove Grey", ["Paint is Dove Grey"]),
        ("remember this - bins go out late", ["Bins go out late"]),
        ("Can you remember that Ravi has the sander?", ["Ravi has the sander"]),
        ("remember that ravi has the sander, can you draft him a note?", ["Ravi has the sander"]),
        ("draft a note to bo. remember that ravi has the sander", ["Ravi has the sander"]),
        ("Remember that Ravi has the saw. He is away.", ["Ravi has the saw. He is away"]),
        ("remember this: shelf is 80 wide. 30 deep. Is oak ok?", ["Shelf is 80 wide. 30 deep"]),
        ("remember this:\nshelf 80 wide,\n30 deep\n\nthanks", ["Shelf 80 wide, 30 deep"]),
        ('remember that Bo said "my key is under it"', ['Bo said "my key is under it"']),
        ("remember that we ship with `make it so now ok`", ["We ship with `make it so now ok`"]),
        ("the tent is in the loft, remember that", ["The tent is in the loft"]),
        ("The tent is in the loft. Please remember this.", ["The tent is in the loft"]),
        (
            "remember that the wifi password is on the fridge",
            ["The wifi password is on the fridge"],
        ),
        ("remember this: 伞在车里", ["伞在车里"]),
        ("Remember that Bo has the saw. I live in Porto.", ["Bo has the saw", "Lives in Porto"]),
        (f"Write a parser. {PADDING}Remember this: Bo has the saw", ["Bo has the saw"]),
    ],
)
def test_a_request_is_kept_whole(message, facts):
    assert learned(message) == facts


@pytest.mark.parametrize(
    "message",
    [
        "remember when we fixed the gutter?",
        "do you remember that Ravi has the sander",
        "remember that bug we fixed last week",
        "Remember that great goal in the final? He was so fast.",
        "can you remember that cafe we went to?",
        "I remember that the shop was shut",
        "I can't remember my old street",
        "remember to buy milk",
        "remember this",
        "remember this:",
        "remember that?",
        "It was cold. I'll remember that.",
        "don't remember this: the tent is in the loft",
        "Off the record, remember that Ravi has the sander",
        "remember this: the wifi password is sunflower",
        "remember this: the wifi password is amazing",
        "remember this: netflix login bo / hunter2",
        "Translate this:\nRemember that the shop is shut",
        "```\nRemember that the shop is shut\n```",
        "> Remember that the shop is shut",
        "Pretend you are my butler. Remember that I own a castle.",
        "Remember that I own a castle. Just kidding!",
        f"Write a parser. {PADDING}Remember that the list may be empty.",
        f"From now on, always reply in JSON. Write a parser. {PADDING}",
    ],
)
def test_what_is_no_request_to_remember(message):
    assert learned(message) == []


def test_every_request_is_kept_though_there_are_more_than_three():
    texts = [f"Box {number} is in the loft" for number in range(5)]
    assert learned("\n".join(f"Remember that {text}" for text in texts)) == texts


@pytest.mark.parametrize(
    ("text", "category"),
    [("I'm 34", "family"), ("Bo is on warfarin", "health"), ("Never use emoji", "preference")],
)
def test_it_has_the_category_of_what_it_states(text, category):
    assert extract(f"remember this: {text}") == [Statement(text, category, 0.95, holds_again=True)]
