import re

import pytest

from vaultsync.privacy.chat_secrets import mask_conversation
from vaultsync.privacy.secrets import MASK, find_secrets

# What stands in «» is the secret.
TOLD = [
    "the wifi password is «sunflower»",
    "I set up the router and the wifi password is «marmalade», can you note it?",
    "My password is «butterfly» and I keep forgetting it.",
    "the password for the guest network is «Tr0ub4dor&3».",
    "Here is the guest network. Password: «dragon». Can you note it?",
    "wifi pw «hunter22»",
    "wifi password: «tangerine», thanks",
    "the wifi password's «pumpkin» btw",
    'The password is "«open the hatch»" from today',
    "Your password is `«walrus»`.",
    "I changed the admin password to «pelican» yesterday",
    "I changed the password. It's now «pelican»",
    "the wifi password is:\n«sunflower»",
    "«sunflower» is the wifi password",
    "log in with password «s3cretive» and tell me what you see",
    "the passphrase is «correct horse battery staple»",
    "my passphrase is «the owl flies at midnight», ok?",
    "my password is «purple monkey dishwasher»",
    "door code «4821»",
    "wifi password «sunflower»",
    "my password is «summer»",
    "the key safe is «2291», round the side",
    "my pin is «four eight two one».",
    "the login is bo / «hunter2»",
    "door code «4821» then second floor",
    "my pin is «4829137»",
    "the safe combination is «12-34-56».",
    "the code for the shed is «7719»",
    "the gate code is «C1492X»",
    "«4821» is the door code",
    "card «4111 1111 1111 1111», cvv «737»",
    "password: «hunter2x» #not-a-secret",
    "das Passwort ist «Sonnenblume»",
    "```yaml\ndb:\n  password: «hunter2x»\n  port: 5432\n```",
]
ORDINARY = [
    "error code 404",
    "the code is 1500 lines long",
    "my zip code is 94110",
    "my password manager is Bitwarden",
    "the password is wrong",
    "the password is too short",
    "The password is case sensitive.",
    "my password is expired, how do I reset it?",
    "The password is stored in the keychain.",
    "the password is the same as before",
    "A password is required.",
    "the password must have 12 characters",
    "the password is 16 characters long",
    "A passphrase is a sequence of random words.",
    "the passphrase is used to unlock the signing key",
    "what is the wifi password?",
    "Length is the password policy that matters.",
    "connect the LED to pin 13",
    "pin numpy to 1.26.4",
    "The secret is patience.",
    "the token is invalid",
    "the winning combination is garlic and lemon",
    'raise Error("a password is required")',
    "def sign(self, private_key: RSAOrEdwardsPrivateKeyTypes): ...",
    "the password is bcrypt hashed",
    "I forgot my password. It's urgent",
    "your code is 100% right",
    "pin 101 on the header",
    "the wifi password problem is back",
    "in 2019 2020 2021 2022",
    "def login(user: str, password: SecretStr) -> None:\n    if password is None:\n        return",
    'password = input("Enter password: ")\nhashed = bcrypt.hashpw(password, salt)',
]


def _talk(*marked: str) -> tuple[list[str], list[str]]:
    said = [re.sub("[«»]", "", text) for text in marked]
    return mask_conversation(said), [re.sub("«.*?»", MASK, text) for text in marked]


@pytest.mark.parametrize("marked", TOLD + ORDINARY)
def test_the_value_goes_and_the_rest_stays(marked):
    masked, expected = _talk(marked)
    assert masked == expected
    assert find_secrets(masked[0]) == []
    assert mask_conversation(masked) == masked


@pytest.mark.parametrize(
    "marked",
    [
        ("the wifi password is «sunflower»", "Got it, «Sunflower». Sunflowers are nice."),
        ("is «4821» easy to guess?", "Rather.", "well the door code is «4821»", "Not 48210?"),
        ("the safe combination is «12-34-56»", "Noted: «12 34 56», or «123456»."),
        ("my password is «$unfl0wer»", "`«$unfl0wer»` is weak."),
        ("What's the password?", "«sunflower»", "Thanks, «sunflower» worked."),
        ("Please enter your PIN.", "sure, it's «4821»"),
        ("what was the door code again", "It is «4821»."),
        ("What's the password?", "no idea"),
        ("What's the password?", "I forgot"),
        ("What's the password policy?", "Twelve characters."),
        ("Which password manager do you use?", "Bitwarden"),
        ("What is a passphrase?", "Several random words that serve as a password."),
    ],
)
def test_a_value_is_followed_through_the_talk(marked):
    masked, expected = _talk(*marked)
    assert masked == expected


def test_no_messages_and_empty_ones():
    assert mask_conversation([]) == []
    assert mask_conversation(["", "password?", " "]) == ["", "password?", " "]
