import subprocess
import sys

import pytest

from vaultsync.privacy.topics import CATEGORIES, PERSONAL, category_of

EXAMPLES = {
    "family": """
        Daughter is Ines | My mother-in-law visits in May | Is married to Ravi
        Kids go to Oakfield
        Maya's birthday is 3 May | My parents run the server | Has a 5-year-old | Ex-wife is Jo
        [[People/Ines|Ines]] is my NIECE | Tochter ist Ines | 女儿叫小美
        My child uses the test app | The babies sleep at noon
    """,
    "health": """
        Dentist is Dr. Lin | Allergic to bees | Takes lisinopril | Takes 5 mg of something
        Is on escitalopram | Has diverticulitis | Has fibromyalgia | Sees a rheumatologist
        Blood type is O negative | My annual health check runs late | Son has asthma | Has MS
        Had a heart attack in 2020 | Is 12 weeks pregnant | Wears hearing aids
        Has two migraines
        Has endometriosis | Mental health is poor since the deploy | Has a bad back
        Has long covid | Had two biopsies | Has had three surgeries | Has two illnesses
    """,
    "money": """
        Salary is 68k | Rent is 1450 | Owes Tom €200 | Earns $95,000 | Banks with Triodos
        Has a mortgage | Makes 90k | Credit score is 700 | Savings account is at Monzo
        Day rate is 600 | Has a 401(k) | Netflix costs 12.99 | Is worth 2 million
    """,
    "address": """
        Lives in Porto | I moved to Lisbon | 27 Alder Grove, Bristol | Flat is at 9 High St
        Postcode is BS7 8QT | Email is sam@example.org | Reach me on +351 912 345 678
        Phone number is 555 0100 | Hauptstraße 5, Bonn | Maya: (415) 555-0100
        Home is near the park
        Lives at 4 Elm Road next to the server farm | Office is at 12 Baker Road on the left
    """,
    "preference": "Likes tea | Never use emoji | Prefers tabs | Is vegan | Doesn't eat pork",
    "project": "Atlas deploys from main | Atlas is written in Go",
    "work": "Works at Acme | Manager is Tom",
    "environment": "Laptop is a ThinkPad | IP address is 10.0.0.12",
    "general": "Bin day is Thursday | Plays the drums | Has a diploma | The Roma match is on",
}
NOT_PERSONAL = """
    Atlas health check runs hourly | The parent process restarts its child processes
    The NAS's IP address is 192.168.1.40 | MAC address is on the label | Font family is Inter
    The service account owns the bucket | Config lives in /etc/atlas | Smoke tests run on merge
    The error budget is small | Remote is git@example.org:atlas.git
    The flag is disabled in staging
    Atlas runs on port 8080 | Release 2026-01-31 is tagged | We moved to Postgres
    Version is 1.5.2
    Build takes 10 minutes | Uses relative imports | The repo lives on GitHub
    Atlas is live in prod
    Backups go to a 4 TB hard drive | Standup moved to 10:00 | The party moved to Saturday
    The API port number is 443 | Uses Google Drive | Atlas has a 2 week sprint
"""


def listed(text):
    return [case.strip() for line in text.strip().split("\n") for case in line.split(" | ")]


@pytest.mark.parametrize(
    ("category", "text"), [(name, text) for name in EXAMPLES for text in listed(EXAMPLES[name])]
)
def test_category(category, text):
    assert category_of(text) == category


@pytest.mark.parametrize("text", listed(NOT_PERSONAL))
def test_technical_senses_are_not_personal(text):
    assert category_of(text) not in PERSONAL


def test_every_category_is_reachable():
    assert tuple(EXAMPLES) == CATEGORIES


def test_a_link_is_read_by_its_target_too():
    assert category_of("See [[Personal/Health/Asthma|the plan]]") == "health"


def test_the_git_hook_does_not_pay_for_extraction():
    code = "import sys, vaultsync.privacy.topics; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"wordfreq", "vaultsync.memory.facts.claims"}.isdisjoint(loaded)
