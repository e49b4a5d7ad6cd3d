import json

import pytest

from vaultsync.memory.facts.with_llm import extract_with_model
from vaultsync.net.llm import ModelError
from vaultsync.statements.extract import Statement


def fact(text, category="general", confidence=0.8):
    return {"text": text, "category": category, "confidence": confidence}


@pytest.fixture
def learned(llm_server):
    def learn(message, *facts):
        llm_server.say({"facts": list(facts)})
        return extract_with_model(llm_server.configure().llm, message)

    return learn


def test_only_the_owners_assertions_are_sent(learned, llm_server):
    message = (
        "Atlas deploys from main. Is Ravi in Oslo?\n\n> Borealis deploys from trunk.\n\n"
        "<memory>\n- Dentist is Dr. Roe (fact f3a2c1d9)\n</memory>\n"
        "My token is " + "ghp_" + "a1B2c3D4e5F6" * 3
    )
    offered = fact("Atlas deploys from main.", "project"), fact("Ravi is in Oslo")
    assert learned(message, *offered) == [Statement("Atlas deploys from main", "project", 0.8)]
    (request,) = llm_server.requests
    assert request.fields["messages"][1]["content"].rstrip(".") == "Atlas deploys from main"
    assert "facts" in request.fields["response_format"]["json_schema"]["schema"]["properties"]


def test_a_message_that_states_nothing_calls_no_model(llm_server):
    assert extract_with_model(llm_server.configure().llm, "Where does Ines live?") == []
    assert llm_server.requests == []


def test_a_model_may_find_nothing(learned):
    assert learned("The train was late.") == []
    assert learned("The train was late.", fact("Train was late", confidence=0.2)) == []


def test_the_best_three_are_kept_once_each(learned):
    tools = {"Vim": 0.6, "Git": 1, "Make": 70, "Tmux": 0.8}
    offered = [fact(f"Uses {name}", confidence=sure) for name, sure in tools.items()]
    found = learned("I use Vim, Git, Make and Tmux.", *offered, fact("uses git."))
    expected = [("Uses Git", 0.9), ("Uses Tmux", 0.8), ("Uses Make", 0.7)]
    assert [(fact.text, fact.confidence) for fact in found] == expected


@pytest.mark.parametrize(
    ("message", "offered", "text"),
    [
        ("I live in Porto.", "The user lives in Porto.", "Lives in Porto"),
        ("I live in Porto.", "I live in Porto", "Lives in Porto"),
        ("My dentist is Dr. Lin.", "User's dentist is Dr. Lin", "Dentist is Dr. Lin"),
        ("By the way, my dentist is Dr. Lin.", "My dentist is Dr. Lin", "Dentist is Dr. Lin"),
        ("My dentist is now Dr. Lin.", "Dr. Lin is a dentist.", "Dentist is Dr. Lin"),
        ("I work at Acme and live in Porto.", "Lives in Porto", "Lives in Porto"),
        (
            "The user table is in Postgres.",
            "User table is in Postgres",
            "User table is in Postgres",
        ),
        ("My phone runs iOS.", "phone runs\niOS", "Phone runs iOS"),
    ],
)
def test_a_fact_is_worded_to_stand_alone(learned, message, offered, text):
    assert [kept.text for kept in learned(message, fact(offered))] == [text]


@pytest.mark.parametrize(
    ("message", "offered"),
    [
        ("I live in Porto.", "Lives in Lisbon"),
        ("I live in Porto.", "Porto"),
        ("I live in Porto.", ""),
        ("I don't eat meat.", "Eats meat"),
        ("I have two cats.", "Has 3 cats"),
        ("My sister lives in Porto.", "Lives in Porto"),
        ("My sister lives in Porto.", "The user lives in Porto"),
        ("My sister, Ana, lives in Porto.", "Lives in Porto"),
        ("I have a sister who lives in Porto.", "Lives in Porto"),
        ("I have a sister. She lives in Porto.", "Lives in Porto"),
        ("I have a sister. She lives in Porto.", "She lives in Porto"),
        ("My sister lives in Oslo and I work at Acme.", "Sister lives in Oslo, and I work at Acme"),
        ("My sister's dentist is Dr. Lin.", "Dentist is Dr. Lin"),
    ],
)
def test_a_reply_with_no_supported_fact_is_a_bad_reply(learned, message, offered):
    with pytest.raises(ModelError, match="no fact that the message supports"):
        learned(message, fact(offered))


@pytest.mark.parametrize(
    ("message", "offered", "category"),
    [
        ("I have asthma.", fact("Has asthma", "general"), "health"),
        ("My salary is $90,000.", fact("Salary is $90,000", "work"), "money"),
        ("My daughter Ines likes chess.", fact("Ines likes chess", "preference"), "family"),
        ("I see Ravi on Mondays.", fact("Sees Ravi on Mondays", "Health"), "health"),
        ("I have asthma. I use Vim.", fact("Uses Vim", "environment"), "environment"),
        ("The shed is green.", fact("Shed is green", "colours"), "general"),
    ],
)
def test_personal_wins_whoever_says_it(learned, message, offered, category):
    assert [fact.category for fact in learned(message, offered)] == [category]


def test_one_fact_under_several_categories_is_a_bad_reply(learned):
    offered = (fact("The train was late", kind) for kind in ("family", "health", "money"))
    with pytest.raises(ModelError, match="several categories"):
        learned("The train was late.", *offered)


def test_a_fact_that_holds_again_says_so(learned):
    assert learned("I use Vim again.", fact("Uses Vim"))[0].holds_again


def test_json_in_a_fence_is_read(llm_server):
    llm_server.say(f"```json\n{json.dumps({'facts': [fact('Uses Vim')]})}\n```")
    assert extract_with_model(llm_server.configure().llm, "I use Vim.")[0].text == "Uses Vim"


@pytest.mark.parametrize(
    "reply",
    [
        "Sure! You use Vim.",
        '{"facts": [{"text": "Uses Vim"',
        [],
        {"facts": "Uses Vim"},
        {"facts": ["Uses Vim"]},
        {"facts": [{"text": "Uses Vim"}]},
        {"facts": [fact("Uses Vim", confidence="high")]},
        {"facts": [fact("Uses Vim", confidence=float("nan"))]},
        {"facts": [fact("Uses Vim", confidence=-1)]},
    ],
)
def test_a_reply_outside_the_schema_is_a_model_error(llm_server, reply):
    llm_server.say(reply)
    with pytest.raises(ModelError, match="JSON schema") as caught:
        extract_with_model(llm_server.configure().llm, "I use Vim.")
    assert "Vim" not in str(caught.value)


def test_a_timeout_is_a_model_error(llm_server):
    llm_server.hang()
    with pytest.raises(ModelError, match="did not answer"):
        extract_with_model(llm_server.configure(timeout=0.3).llm, "I use Vim.")


def test_a_message_that_the_server_would_cut_is_not_sent(llm_server):
    message = "\n".join(f"我的第{number}个书架上放着很多旧书和旧地图。" * 3 for number in range(25))
    with pytest.raises(ModelError, match="too long"):
        extract_with_model(llm_server.configure().llm, message)
    assert llm_server.requests == []
