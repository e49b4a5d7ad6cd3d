import pytest
from hypothesis import given
from hypothesis import strategies as st

from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.secrets import MASK, find_secrets, mask

RANDOM = "q7Zr2Lk9" * 12
HEX = "9f3a61c0" * 8
DASHES = "-" * 5
BEGIN, END = (f"{DASHES}{word} OPENSSH PRIVATE KEY{DASHES}" for word in ("BEGIN", "END"))


@pytest.mark.parametrize(
    "token",
    [
        "ghp_" + RANDOM[:36],
        "github_pat_" + RANDOM[:82],
        "glpat-" + RANDOM[:20],
        "AKIA" + RANDOM[:16].upper(),
        "xoxb-" + "1234567890-" + RANDOM[:24],
        "sk-" + RANDOM[:48],
        "sk-ant-" + "api03-" + RANDOM,
        "sk_live_" + RANDOM[:24],
        "AIza" + RANDOM[:35],
        "ya29." + RANDOM,
        "npm_" + RANDOM[:36],
        "lin_api_" + RANDOM[:40],
        "shpat_" + HEX[:32],
        "dp.pt." + RANDOM[:43],
        "pypi-AgE" + RANDOM,
        "hf_" + RANDOM[:34],
        "gsk_" + RANDOM[:52],
        "dop_v1_" + HEX,
        f"SG.{RANDOM[:22]}.{RANDOM[:43]}",
        f"tskey-auth-{RANDOM[:12]}-{RANDOM[:32]}",
        "AGE-SECRET-KEY-1" + RANDOM[:58].upper(),
        f"eyJ{RANDOM[:20]}.eyJ{RANDOM[:30]}.{RANDOM[:43]}",
    ],
    ids=lambda token: token[:7],
)
def test_a_token_is_known_by_its_shape(token):
    text = f"# Tools\n\nUse `{token}` here.\n"
    [secret] = find_secrets(text)
    assert (secret.line, text[secret.start : secret.end]) == (3, token)
    assert mask(text) == f"# Tools\n\nUse `{MASK}` here.\n"


@pytest.mark.parametrize(
    ("form", "value"),
    [
        ("password: {}", "swordfish"),
        ("- Wi-Fi **password:** {} (guest network)", "hunter2"),
        ("The wifi password is {}.", "plum4Tree!"),
        ("The password for the router is {}", "plum4Tree"),
        ('PASSWORD="{}"', "correct horse battery"),
        ("DB_PASS={}", "p&ss#w0rd"),
        ("[password:: {}]", "hunter2"),
        ("| Password | {} |", "hunter22"),
        ("passcode: {}\r\n", "4821"),
        ('{{"apiKey": "{}"}}', RANDOM[:20]),
        ("export TODOIST_TOKEN={}", HEX[:40]),
        ("aws_secret_access_key = {}", RANDOM[:40]),
        ("İİİİ\nİ api key: {}", RANDOM[:20]),
        ("https://example.org/feed?token={}&page=2", RANDOM[:20]),
        ("postgres://app:{}@db.example.org/app", "s3cr3t@x"),
        ("Send it with _{}_.", "AIza" + RANDOM[:35]),
        ("Mine is {}, I think", "PMAK-" + HEX[:24] + "-" + HEX[:34]),
        ("datadog: {}.", "8f3a61c07be94d25" * 2),
        ("Authorization: Bearer {}", RANDOM[:30]),
        ("https://api.example.org/bot123456789:{}/getMe", "AA" + RANDOM[:33]),
        ("https://calendar.example.org/ical/me/private-{}/basic.ics", HEX[:32]),
        ("https://hooks.slack.com/" + "services/{}", "T01/B02/" + RANDOM[:24]),
    ],
)
def test_a_value_is_known_by_what_stands_before_it(form, value):
    assert mask(form.format(value)) == form.format(MASK)


@pytest.mark.parametrize(
    "text",
    [
        "Password: ask Maya",
        "password: changed",
        "Password: 1Password",
        "1Password: household",
        "Reset the password: it had expired",
        "The password is on the fridge",
        "My password is terrible",
        "Password: 12+ characters",
        "Password: 2026-01-31",
        "Password: [[Guides/Router]]",
        "| Service | Password | Comment |",
        "password: <your password>",
        "password: ${DB_PASSWORD}",
        "password = os.environ['DB']",
        "password: ********",
        "PWD=/home/sam/notes",
        "The secret: patience",
        "Secret: well-rested-dough-wins",
        "token: YOUR_API_TOKEN",
        "max_tokens: 4096",
        f"next_page_token: {RANDOM[:20]}",
        "api_key: sk-your-key-goes-right-here-0",
        "ghp_" + "x" * 36,
        "https://user:password@example.org",
        "https://example.org:8443/a@b and git@example.org:me/notes.git",
        f"commit {HEX[:40]}, sha256:{HEX}, [id: f3a2c1d9]",
        "3f2b8c1e-7a4d-4e9b-b1c2-9d8e7f6a5b4c",
        "sk-learn-pipeline-for-the-2026-forecast and a task-" + RANDOM[:24],
        "https://example.org/al-jazeera-and-the-2026-story-of-the-long-nights",
        "s.getLastModifiedTimeOfUser and Linear: a-plan-for-the-next-2-quarters-of-search",
        f"![](data:image/png;base64,{RANDOM * 3}/AIza{RANDOM})",
        "ASIAPACIFICREGIONALOFFICE",
        f"A key starts with {BEGIN} and ends with {END}.",
        "password: hunter2 #not-a-secret",
    ],
)
def test_prose_ids_and_placeholders_are_no_secrets(text):
    assert find_secrets(text) == []


@pytest.mark.parametrize("gap", ["\n", "\r\n", "\n> ", "\n    ", " ", "\\n"])
def test_a_private_key_is_masked_however_it_is_wrapped(gap):
    text = gap.join(["Key:", BEGIN, RANDOM[:64], RANDOM[:64], "Zk9=", END, "Kept."])
    assert [secret.kind for secret in find_secrets(text)] == ["private key"]
    masked = mask(text)
    assert "Zr2" not in masked and "Zk9" not in masked
    assert masked.endswith(f"{END}{gap}Kept.") and masked.count("\n") == text.count("\n")


def test_a_masked_note_parses_as_it_did():
    note = mask("---\npassword: hunter2\n---\n- Safe password: tulip99#private\n")
    assert read_frontmatter(note).texts("password") == [MASK]
    assert "tulip" not in note and parse_note("a.md", note).entries[-1].private


PIECES = ["password: ", "token=", "ghp_", RANDOM[:36], BEGIN, END, "\n", " ", '"', "://a:", "@b"]


@given(st.lists(st.sampled_from(PIECES), max_size=14).map("".join))
def test_masking_keeps_the_lines_and_the_text_between_secrets(text):
    found, masked = find_secrets(text), mask(text)
    assert masked.count("\n") == text.count("\n")
    assert [s.line for s in found] == [text.count("\n", 0, s.start) + 1 for s in found]
    assert masked.endswith(text[found[-1].end :] if found else text)
