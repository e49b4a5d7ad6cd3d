"""What a message costs with the agent running, against `python -c "import click"`.

python benchmarks/prompt_hook.py [NOTES [TASKS]]

Each note has 20 entries, and every second note is an episode. Its sentence vectors are worked out
first, as the agent would, which takes some minutes. Every command is a process of its own, timed in
turn with the baseline, and every message is new. The run fails if a median is above 3 times the
baseline's.
"""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from collections import defaultdict
from contextlib import suppress
from pathlib import Path

import wordfreq

from vaultsync import Vault
from vaultsync.agent import client
from vaultsync.store.repository import Repository

_TARGET = 3.0
_ROUNDS = 40
_WARM_UP = 3
_ENTRIES = 20
_HOT_LINES = 60


def make_vault(root: Path, notes: int, tasks: int) -> list[str]:
    """Gives the entries. Their words are English ones, drawn by how common they are."""
    chance, words = random.Random(7), wordfreq.top_n_list("en", 20_000)
    words = [word for word in words if word.isalpha()]
    drawn = iter(chance.choices(words, [1 / (n + 20) for n in range(len(words))], k=2_000_000))
    sentences = [" ".join(next(drawn) for _ in range(12)) for _ in range(notes * _ENTRIES)]
    for folder in ("Inbox", "Tasks"):
        (root / folder).mkdir(parents=True)
    for number in range(notes):
        own = sentences[number * _ENTRIES : (number + 1) * _ENTRIES]
        text = _episode(own) if number % 2 else "".join(f"- {line}\n" for line in own)
        (root / "Inbox" / f"Note {number}.md").write_text(text)
    for number in range(1, tasks + 1):
        fields = f"type: task\nid: T-{number}\nuid: t{number:07x}\nstate: done\nowner: me"
        note = f"---\n{fields}\ntitle: Job {number}\n---\n"
        (root / "Tasks" / f"T-{number}.md").write_text(note)
    hot = (" ".join(next(drawn) for _ in range(10)) for _ in range(_HOT_LINES))
    (root / "MEMORY.md").write_text("".join(f"- 2026-01-31: {line}\n" for line in hot))
    with Vault.init(root) as vault:
        vault.index()
        while not vault.encode_ahead():
            pass
    return sentences


def _episode(sentences: list[str]) -> str:
    """Exchanges of a sentence and a reply of three."""
    exchanges = (sentences[at : at + 4] for at in range(0, len(sentences), 4))
    return "---\ntype: episode\nprivate: true\n---\n" + "".join(
        f"- 2026-01-31 09:00: Me: {asked}?\n- 2026-01-31 09:01: Assistant: {'. '.join(reply)}.\n"
        for asked, *reply in exchanges
    )


def timed(command: list[str], event: object = None) -> tuple[float, str]:
    start = time.perf_counter()
    done = subprocess.run(command, input=json.dumps(event), capture_output=True, text=True)
    if done.returncode or done.stderr or done.stdout.startswith('{"error"'):
        raise SystemExit(f"{command} failed: {done.stderr}{done.stdout}")
    return time.perf_counter() - start, done.stdout


def measure(root: Path, sentences: list[str]) -> float:
    ours = [sys.executable, "-P", "-m", "vaultsync", "-C", str(root)]
    hook = [*ours, "hook", "claude", "--room", "hub", "--deadline", "600"]
    bridge = [*ours, "hook", "hermes", "--deadline", "600"]
    timed(hook, {"hook_event_name": "SessionStart", "session_id": "one"})
    asked = iter(random.Random(11).sample(sentences, 6 * (_ROUNDS + _WARM_UP)))
    times: dict[str, list[float]] = defaultdict(list)
    answered: dict[str, int] = defaultdict(int)
    for turn in range(-_WARM_UP, _ROUNDS):
        one, two, three = (f"what about {' '.join(next(asked).split()[:8])}?" for _ in range(3))
        prompt = {"hook_event_name": "UserPromptSubmit", "session_id": "one", "prompt": one}
        long = f"I {next(asked)}. What about {next(asked)}? Then {next(asked)}."
        event = {"event": "prompt", "session": "two", "chat": {"platform": "cli"}, "message": two}
        runs = {
            "import click": timed([sys.executable, "-c", "import click"]),
            "hook claude": timed(hook, prompt),
            "hook hermes": timed(bridge, event),
            "hook hermes, three sentences": timed(bridge, event | {"message": long}),
            "recall": timed([*ours, "recall", three]),
        }
        for name, (seconds, output) in runs.items() if turn >= 0 else ():
            times[name].append(seconds)
            answered[name] += "Inbox/" in output
    baseline, worst = statistics.median(times["import click"]), 0.0
    for name, taken in times.items():
        worst = max(worst, ratio := (median := statistics.median(taken)) / baseline)
        found = f", recalled for {answered[name]} of {_ROUNDS}" * (name != "import click")
        print(f"{name}: median {median * 1000:.0f} ms, {ratio:.2f} times the baseline{found}")
    return worst


def main(notes: int = 5000, tasks: int = 5000) -> int:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["XDG_CONFIG_HOME"] = scratch
        sentences = make_vault(root := Path(scratch) / "vault", notes, tasks)
        agent = subprocess.Popen([sys.executable, "-m", "vaultsync", "-C", root, "agent"])
        try:
            while agent.poll() is None:
                with suppress(client.NoAgentError):
                    client.ask(Repository(root), "search", ["warm"])
                    break
                time.sleep(0.2)
            return int(measure(root, sentences) > _TARGET)
        finally:
            agent.terminate()
            agent.wait()


if __name__ == "__main__":
    sys.exit(main(*map(int, sys.argv[1:3])))
