"""Puts a few messages and questions to the configured language model, and shows the results.

    python benchmarks/model_trial.py

It is a trial for a person to read, not a score.
"""

import sys
import time

from vaultsync.memory.facts.with_llm import extract_with_model
from vaultsync.memory.recall.answer import Source, model_answer
from vaultsync.memory.recall.context import budget_named
from vaultsync.net.llm import ModelError
from vaultsync.settings.device import config_file, load_device

MESSAGES = [
    "My dentist is now Dr. Lin.",
    "I live in Porto.",
    "My daughter Ines is allergic to peanuts.",
    "Atlas deploys from main. Can you check the last build?",
    "I don't eat meat.",
    "I prefer short answers without emoji.",
    "My sister lives in Oslo and I work at Acme.",
    "The staging database runs Postgres 16.",
    "Our rent is 1,200 euros a month.",
    "The train was late again this morning.",
    "What if I moved to Berlin?",
    "Where does Ines go to school?",
]
SOURCES = [
    Source("fact f3a2c1d9", "Dentist is Dr. Lin"),
    Source("Daily/2026-01-31.md:7", "2026-01-31: Maya fixed the boiler"),
    Source("MEMORY.md:3", "Atlas deploys from main"),
    Source("People/Ines.md:4", "Ines lives in Porto"),
]
QUESTIONS = [
    "Who is my dentist?",
    "Who fixed the boiler?",
    "When was the boiler fixed?",
    "Which branch does Atlas deploy from?",
    "Where does Ines live?",
    "Does Ines live in Paris?",
    "Where does Maya live?",
    "What did the boiler repair cost?",
]


def main() -> None:
    settings = load_device().llm
    if not settings.url:
        sys.exit(f"Set llm.url in {config_file()} first.")
    for message in MESSAGES:
        start = time.monotonic()
        try:
            facts = extract_with_model(settings, message)
            result = "; ".join(
                f"{fact.text} ({fact.category}, {fact.confidence})" for fact in facts
            )
        except ModelError as error:
            result = f"To the rules: {error}"
        print(f"{message}\n  {time.monotonic() - start:5.1f} s  {result or 'Nothing'}")
    for question in QUESTIONS:
        start = time.monotonic()
        try:
            text = model_answer(question, SOURCES, (), settings, budget_named("default", 1000)).text
        except ModelError as error:
            text = str(error)
        print(f"{question}\n  {time.monotonic() - start:5.1f} s  {text}")


if __name__ == "__main__":
    main()
