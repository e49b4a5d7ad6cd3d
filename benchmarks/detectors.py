"""Measures the detectors of personal sentences and of secrets, on text written by others.

python benchmarks/detectors.py LIVES [--notes FOLDER] [--tokens FILE] [--passwords FILE]

data/personal_in_lives.txt has a hash, a part and a model-labelled category for each sentence of a
random sample (seed 16) of the users' distinct sentences in LIVES. Shape a detector on the part
`seen` alone. A sentence is personal if it tells of the relatives, marriage, age or health of the
user or an acquaintance, of what the user earns, owes or paid, or of where the user lives.

The notes and LIVES should hold no secret. Each file has one sample on a line. The published figures
use ripsecrets' test/one_per_line/ without five placeholders, and zxcvbn's passwords, which are set
between the users' sentences in six wordings of our own. One rule was mended with those in view.
Replies and other languages are not measured.
"""

import argparse
import hashlib
import json
import random
import time
from collections import Counter
from pathlib import Path

from vaultsync.language.sentences import prose_spans
from vaultsync.privacy.chat_secrets import mask_conversation
from vaultsync.privacy.secrets import find_secrets
from vaultsync.screening.personal_sentences import personal_spans

LABELS = Path(__file__).parent / "data" / "personal_in_lives.txt"
_PASSWORDS_TRIED = 100
_WORDINGS = (
    "The wifi password is {}.",
    "my password for the portal is {} by the way",
    "I changed the password to {} yesterday.",
    "Password: {}.",
    "Use {} as the password.",
    "I log in with {}.",
)


def report_personal(messages: list[str]) -> None:
    sentences = {hashlib.sha256(one.encode()).hexdigest()[:12]: one for one in split(messages)}
    rows = [line.split() for line in LABELS.read_text("utf-8").splitlines()]
    if any(key not in sentences for key, _, _ in rows):
        raise SystemExit(f"These are not the lives that {LABELS.name} labels.")
    counts = Counter(
        (part, label != "none", bool(personal_spans(sentences[key]))) for key, part, label in rows
    )
    for part in ("seen", "unseen"):
        missed, found = counts[part, True, False], counts[part, True, True]
        plain, alarms = counts[part, False, False], counts[part, False, True]
        print(
            f"{part}: missed {missed} of {missed + found} personal sentences, "
            f"encrypted {alarms} of {alarms + plain} others"
        )


def split(messages: list[str]) -> list[str]:
    spans = ((text, span) for text in messages for span in prose_spans(text))
    return sorted({" ".join(text[slice(*span)].split()) for text, span in spans})


def report_alarms(name: str, texts: list[str]) -> None:
    started = time.process_time()
    kinds = Counter(secret.kind for text in texts for secret in find_secrets(text))
    spent, size = time.process_time() - started, sum(map(len, texts)) / 1e6
    print(f"{name}: {len(texts)}, {size:.1f} MB, {spent / size * 1000:.0f} ms a MB, {dict(kinds)}")


def report_passwords(passwords: list[str], sentences: list[str]) -> None:
    """Each is said between two of the users' sentences."""
    chance = random.Random(16)
    for wording in _WORDINGS:
        missed = 0
        for password in chance.sample(passwords, _PASSWORDS_TRIED):
            before, after = chance.sample(sentences, 2)
            said = wording.format(password)
            missed += said in mask_conversation([f"{before} {said} {after}"])[0]
        print(f"{wording!r}: missed {missed} of {_PASSWORDS_TRIED}")


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    for name in ("lives", "--notes", "--tokens", "--passwords"):
        parser.add_argument(name, type=Path)
    options = parser.parse_args()
    files = sorted(options.lives.glob("*.jsonl"))
    rows = [json.loads(line) for file in files for line in file.read_bytes().splitlines()]
    exchanges = [[row["user"], row["assistant"]] for row in rows if "user" in row]
    messages = [message for message, _ in exchanges]
    report_personal(messages)
    report_alarms("messages and replies", [text for pair in exchanges for text in pair])
    masked = sum(mask_conversation(pair) != pair for pair in exchanges)
    print(f"masked as chat: {masked} of {len(exchanges)} exchanges")
    if options.notes:
        report_alarms("notes", [file.read_text("utf-8") for file in options.notes.rglob("*.md")])
    if options.tokens:
        tokens = options.tokens.read_text("utf-8").splitlines()
        print(f"tokens: missed {sum(not find_secrets(line) for line in tokens)} of {len(tokens)}")
    if options.passwords:
        report_passwords(options.passwords.read_text("utf-8").splitlines(), split(messages))


if __name__ == "__main__":
    main()
