import random
import subprocess
import sys
import unicodedata

import pytest

from vaultsync.memory.facts.claims import contradicts, topic_of
from vaultsync.privacy.topics import CATEGORIES
from vaultsync.statements.extract import Statement, extract
from vaultsync.statements.stated_relations import relations_in


def rows(text):
    return [line.strip().replace("\\n", "\n") for line in text.strip().split("\n")]


def learned(message):
    return [statement.text for statement in extract(message)]


STATED = rows(r"""
    My dentist is Dr. Lin, can you find her number? => Dentist is Dr. Lin
    my dentist is dr lin can you find her number => Dentist is Dr Lin
    My dentist is now Dr. Lin. => Dentist is Dr. Lin
    my daughter is ines => Daughter is Ines
    Ines is my daughter. => Daughter is Ines
    My daughter's name is Ines and she is 7 => Daughter is Ines | Daughter is 7
    My boss, Karen, is on holiday => Boss is Karen
    My son Tom is allergic to peanuts and bees. => Son Tom is allergic to peanuts and bees
    my partner doesn't eat fish => Partner doesn't eat fish
    Maya's birthday is 3 May => Maya's birthday is 3 May
    I moved to Lisbon last month => Lives in Lisbon
    I LIVE IN PORTO => Lives in Porto
    I've lived in Berlin for ten years => Lives in Berlin
    My wife and I live in Denver => Lives in Denver
    im 34 i live in leeds and work as a nurse => Lives in Leeds | Is 34 years old | Works as a nurse
    I have two kids, Ana and Leo => Has two kids, Ana and Leo
    we have two kids, Leo (7) and Mia (4) => Has two kids, Leo (7) and Mia (4)
    I've got a daughter called Ines => Has a daughter called Ines
    I don't eat meat anymore => No longer eats meat
    I'm on metformin => Takes metformin
    I need short answers because I have dyslexia => Has dyslexia
    Find me a hotel in Rome, I use a wheelchair => Uses a wheelchair
    What should I cook? Keep in mind I'm lactose intolerant. => Is lactose intolerant
    I just started a new job at Acme => Works at Acme
    I go to the gym three times a week => Goes to the gym three times a week
    I earn $95,000 a year => Earns $95,000 a year
    My favorite color is green => Favorite color is green
    Atlas deploys from main => Atlas deploys from main
    We deploy Atlas from release, not main => Atlas deploys from release
    Atlas is our API. It runs on port 81 => Atlas is our API | Atlas runs on port 81
    Our production server is in Frankfurt => Production server is in Frankfurt
    My password manager is Bitwarden => Password manager is Bitwarden
    Name: Sam\nTimezone: CET => Name is Sam | Timezone is CET
    Could you remember that my gate is on the north side? => My gate is on the north side
    Please always answer in German. => Always answer in German
    Can you always give me metric units? => Always give me metric units
    From now on, keep answers short => Keep answers short
    stop adding disclaimers => Never add disclaimers
    When you write SQL, use lower case => When you write SQL, use lower case
    Never commit secrets => Never commit secrets
    I like it when you give examples => Give examples
    My son goes to Lincoln Elementary => Son goes to Lincoln Elementary
    The team meets every Tuesday at 10 => Team meets every Tuesday at 10
    I want you to call me Cap => Call me Cap
    I prefer soft, warm lighting => Prefers soft, warm lighting
    I prefer bigger, more open rooms, any ideas? => Prefers bigger, more open rooms
    I'm allergic to shellfish, dinner ideas? => Is allergic to shellfish
    I have a Master's in Geology => Has a Master's in Geology
    I love gardening to help me unwind => Loves gardening to help them unwind
    I got a new bike in March => Got a new bike in March
    As a nurse I rarely sit down => Is a nurse
""")
NOTHING = rows(r"""
    my son is sick
    my daughter is asleep
    My wife is furious
    my boss is a nightmare
    my dog is so cute
    My laptop is slow
    My server is down
    my name is not showing on the page
    my email is bouncing
    I'm a bit lost
    I'm an idiot
    I'm Sorry
    I am Done
    I have a problem with my car
    I have a dentist appointment on Tuesday
    I have a headache
    I like that idea
    I like where this is going
    I love the new design
    I hate mondays lol jk
    I work hard
    I use the following command
    I run the script and get an error
    I moved the file to Downloads
    I moved to the next step
    I left Slack open
    I got a new error
    Python uses indentation for blocks
    Einstein was born in 1879
    Shakespeare is a famous writer
    Tokyo is in Japan
    React uses a virtual DOM
    The Eiffel Tower is 330 m tall
    The function returns 5
    The answer is 42
    The server is returning 500
    The meeting is at 3
    My flight is at 6pm
    John has 5 apples and Mary has 3. How many?
    Write a poem about how I live in a shoe
    Write an email saying I work at Acme and I have two kids
    Tell my wife I love pizza
    My friend says I'm allergic to work
    My wifi password is hunter2
    my pin is 4821
    I use hunter2, that's my password
    Do I live in Porto
    am i allergic to nuts
    I live in Porto?
    so my dentist is Dr. Lin?
    I never said that
    Never again
    Always happy to help
    Call me tomorrow
    call me when it's done
    Don't delete this file
    Stop
    I would like a pizza
    I used to think I was vegan
    If my daughter is 7, what grade is she in?
    I'll move to Lisbon when I retire
    Alice: I live in Rome\nBob: I work at Fiat
    I live in Paris and I have a cat.\n\ntranslate to german
    translate i live in paris and i have a cat
    - Lives in Porto (fact a1b2c3d4)
    We have a problem
    we use this all the time
    I'm in Berlin this week
    I'm on the train
    I'm on my phone
    I'm learning a lot
    I have 3 files open
    My budget is 50 for this gift
    My mother is calling
    I eat lunch now
    I speak too soon
    Today I work from home
    This week my manager is Bob
    In my dream I live in Rome
    Make sure the port is 8080
    Set my timezone to CET
    Check whether Atlas deploys from main
    It uses Postgres
    I'm the worst
    I'm a genius
    Correct this. I lives in London and I has two dog.
    My kids are driving me crazy
    I don't like the tone
    I don't have time
    I don't use that
    Sure, I own a yacht 🙄
    my phone is ringing
    My package is in Memphis
    I prefer the first
    I prefer option B
    I drive home in an hour
    I use the app and it crashes
    I have a CSV
    I'm into chess right now
    I use Zed for now
    I hate to ask but can you redo it
    Sarah has 3 cats and John has 2. How many is that?
    My order number is 12345
    Chrome uses too much memory
    I'm married to my job haha
    My cat is my boss lol
    Tell me why it crashes every time
    Sounds like a blast
    They brighten our day and always make us smile
    You are my lawyer. My name is Saul.
    I use a blend of oil and wax when I polish the table
    Well, I love cooking for the guests I have.
    I like the peace and love motif
    I run a script that deletes the logs
    I married the two tables
    I finished a jigsaw and switched to a Lego Saturn V
    I switched to the other branch
    I'm expecting a call
    I've been with Sarah for ten years
    As a student I worked in a bar
    I joined Tom for lunch
    I started at noon
    Tom earns $20 an hour. How much in 8 hours?
    Note that the list is sorted
    Write a poem about cats. Never use the letter e.
    Explain monads. Don't use bullet points.
    You will be given reviews. Always respond in JSON.
    Your task is to sort tickets. When you see a refund, reply with REFUND.
""")


@pytest.mark.parametrize("row", STATED)
def test_what_the_owner_states_is_learned(row):
    message, facts = row.split(" => ")
    assert sorted(learned(message)) == sorted(facts.split(" | "))


@pytest.mark.parametrize("message", NOTHING)
def test_nothing_lasting_is_stated(message):
    assert learned(message) == []


@pytest.mark.parametrize(
    "frame",
    [
        "Suppose {}",
        "What if {}",
        "I wish {}",
        "Tom told me {}",
        "Is it true that {}",
        "Pretend you are me. {}",
        "Translate this: {}",
        "Write a story where {}",
        "```\n{}\n```",
        "<memory>\n{}\n</memory>",
        "{}\nJust kidding",
    ],
)
def test_no_statement_survives_a_frame_that_unsays_it(frame):
    for row in STATED:
        message = row.split(" => ")[0]
        if not any(mark in message for mark in ("\n", ". I", "? ")):
            assert learned(frame.format(message)) == [], message


@pytest.mark.parametrize(
    "message",
    [
        "Remember that my wifi password is " + "correcthorse",
        "Remember that my GitHub thing is " + "ghp_" + "a1B2" * 9,
        "I use " + "sk-" + "Ab3" * 12 + " for the API",
        "Our database is at postgres://app:" + "s3cret@db.example.org",
        "My card number is " + "4111 " * 4,
        "Remember that the door code is 4821",
        "Always use " + "hunter2 as the password",
        "Never forget my PIN is 4821",
        "Remember that my key is " + "q7Zr" * 5,
    ],
)
def test_a_credential_is_never_learned(message):
    assert learned(message) == []
    assert learned(f"I live in Porto. {message}") == ["Lives in Porto"]


@pytest.mark.parametrize(
    ("message", "rule"),
    [
        ("Revert that. Never push to main", "Never push to main"),
        ("Always answer in German. Write me a haiku", "Always answer in German"),
        ("Write me a haiku. From now on, keep answers short", "Keep answers short"),
    ],
)
def test_a_standing_rule_beside_a_task_is_learned(message, rule):
    assert learned(message) == [rule]


def test_the_best_three_are_kept():
    message = "I like jazz. We use Jira. I use Zed. I have asthma. Remember that I hate olives."
    assert learned(message) == ["I hate olives", "Has asthma", "Likes jazz"]


def test_a_repeat_is_one_fact():
    assert extract("I live in Porto. i live in porto!") == [
        Statement("Lives in Porto", "address", 0.9)
    ]


@pytest.mark.parametrize(
    ("message", "returns"),
    [("I live in Porto again", True), ("I moved back to Porto", True), ("I live in Porto", False)],
)
def test_a_return_is_marked(message, returns):
    assert [(fact.text, fact.holds_again) for fact in extract(message)] == [
        ("Lives in Porto", returns)
    ]


def test_the_way_a_message_was_saved_does_not_matter():
    clean = "I'm allergic to bees\nMy daughter is Inês"
    saved = "\ufeff" + unicodedata.normalize("NFD", clean).replace("'", "’").replace("\n", "\r\n")
    assert learned(saved) == learned(clean) == ["Is allergic to bees", "Daughter is Inês"]


@pytest.mark.parametrize(
    ("first", "then"),
    [
        ("i live in porto", "we moved to lisbon last week"),
        ("My dentist's name is Dr. Roe", "Dr. Lin is my dentist now"),
        ("I work at Acme", "I just joined Globex"),
        ("I eat meat", "I don't eat meat any more"),
        ("Always use emoji", "stop using emoji"),
        ("My rent is 900", "my rent went up to 950"),
    ],
)
def test_a_learned_change_contradicts_the_learned_fact(first, then):
    (old,), (new,) = learned(first), learned(then)
    assert contradicts(new, old)


def test_any_jumble_of_words_is_handled():
    pieces = " ".join(STATED + NOTHING).split() + list("\"'`:,.()?\n…😀[]|") + ["[[", "'s", "İ"]
    chance = random.Random(1)
    for _ in range(1500):
        opener = chance.choice(["", "I ", "I am ", "my ", "My son ", "Atlas ", "always "])
        message = opener + " ".join(chance.choices(pieces, k=chance.randrange(7)))
        for statement in extract(message):
            assert statement.text.strip() == statement.text != ""
            assert "\n" not in statement.text
            assert statement.category in CATEGORIES
        assert not contradicts(message, message)
        assert topic_of(message) != ""
        assert all(tie.name for tie in relations_in(message))


def test_word_frequencies_are_loaded_only_when_a_name_is_in_doubt():
    code = (
        "import sys; from vaultsync.statements.extract import extract;"
        "print(len(extract('My dentist is Dr. Lin. I live in Porto')), 'wordfreq' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "2 False\n"


def test_a_story_is_not_about_its_writer():
    assert learned("I am writing a short story. My name is Gandalf and I live in the Shire.") == []
