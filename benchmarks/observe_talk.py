"""Measures how much of a chat is masked or encrypted, and samples it for labelling.

    python benchmarks/observe_talk.py FILE...               the shares, and the time
    python benchmarks/observe_talk.py --sample 50 FILE...   and sentences of each kind, at random

A file has a JSON object a line, with `user` and `assistant`, or a list of those under `said`. Or it
is a Markdown log of lines `- DATE: SPEAKER: TEXT`, where each line is answered by the next.
"""

import argparse
import json
import random
import re
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from vaultsync.language.sentences import prose_spans
from vaultsync.privacy.chat_secrets import mask_conversation
from vaultsync.privacy.secrets import MASK
from vaultsync.screening.personal_sentences import echo_spans, personal_spans


def exchanges(file: Path) -> Iterator[tuple[str, str]]:
    text = file.read_text("utf-8")
    if file.suffix == ".md":
        lines = re.findall(r"^- [\d-]+: \w+: (.*)", text, re.M)
        yield from zip(lines[::2], [*lines[1::2], ""], strict=False)
        return
    for row in map(json.loads, filter(None, text.split("\n"))):
        for turn in row.get("said", [row]):
            yield turn.get("user") or turn["message"], turn.get("assistant", "")


def sorted_sentences(message: str, reply: str) -> Iterator[tuple[str, str]]:
    """Each sentence, after what becomes of it."""
    message, reply = mask_conversation([message, reply])
    personal = dict(personal_spans(message))
    echoes = dict(echo_spans(reply, [message[start:end] for start, end in personal]))
    for side, text, hidden in (("message", message, personal), ("reply", reply, echoes)):
        for start, end in prose_spans(text):
            state = "encrypted" if (start, end) in hidden else "readable"
            yield f"{side} {state}", text[start:end]
        yield from (("masked", line) for line in text.split("\n") if MASK in line)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("files", nargs="+", type=Path)
    parser.add_argument("--sample", type=int, default=0, help="sentences to show of each kind")
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    talk = [exchange for file in options.files for exchange in exchanges(file)]
    kinds: dict[str, list[str]] = defaultdict(list)
    started = time.process_time()
    for exchange in talk:
        for kind, sentence in sorted_sentences(*exchange):
            kinds[kind].append(sentence)
    each = (time.process_time() - started) / len(talk)
    print(f"{len(talk)} exchanges, {each * 1000:.1f} ms each, {len(kinds['masked'])} lines masked")
    for side in ("message", "reply"):
        hidden = len(kinds[f"{side} encrypted"])
        total = hidden + len(kinds[f"{side} readable"])
        print(f"{side}: {hidden} of {total} sentences encrypted ({hidden / max(total, 1):.1%})")
    for kind, found in sorted(kinds.items()) if options.sample else ():
        sample = random.Random(options.seed).sample(found, min(options.sample, len(found)))
        print(f"\n{kind}", *(f"{at} {text[:300]}" for at, text in enumerate(sample, 1)), sep="\n")


if __name__ == "__main__":
    main()
