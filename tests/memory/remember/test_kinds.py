import pytest

from vaultsync.memory.remember.kinds import guess_kind

SENTENCES = {
    "event": [
        "Deployed Atlas to production",
        "Lunch with Maya",
        "Ines lost a tooth",
        "Shut down the old server",
        "Ran a full backup",
        "Sat down with Tom about the website",
        "Actually went to the gym today",
        "Routine checkup went fine",
        "Bought Ines her favourite cake",
        "I never got the parcel",
    ],
    "issue": [
        "The gateway crashed after the update",
        "Cron job fails when the disk is full",
        "The printer is offline again",
        "VPN down",
        "Bug in the sync script: it doubles rows",
        "KeyError when the list is empty",
    ],
    "correction": [
        "No, my sister is called Ana",
        "Actually the meeting is on Friday",
        "Bin day is Tuesday, not Monday",
    ],
    "preference": [
        "I prefer trains to flights",
        "Don't use emoji",
        "Stop adding summaries",
        "Never deploy on a Friday",
        "We always eat at seven",
        "Use metric units",
        "The user wants short answers",
        "My favourite tea is sencha",
    ],
    "workflow": [
        "To release: run the tests, tag, push",
        "Every Monday send the report",
        "When an invoice comes, file it, then pay",
        "Weekly review: clear the inbox, check the calendar",
        "How I do releases: bump, tag, push",
    ],
    None: [
        "Maybe a greenhouse",
        "The red shed key is under the pot",
        "Stop by the bakery",
        "Have we deployed Atlas?",
        "Ted needs a ladder",
    ],
}


@pytest.mark.parametrize(
    ("text", "kind"), [(text, kind) for kind, texts in SENTENCES.items() for text in texts]
)
def test_the_wording_tells_the_kind(text, kind):
    assert guess_kind(text) == kind
