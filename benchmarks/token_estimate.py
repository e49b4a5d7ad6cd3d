"""The token estimate against real tokenizers, as the ratio of the estimate to the real count.

    python benchmarks/token_estimate.py [--llama3] [--text FILE]... [HUB_ID_OR_TOKENIZER_JSON]...

--llama3 needs `pip install llama-models`. Each --text file is one more kind of text, a sample to
a line. Exits 1 if any five samples in a row are estimated under their real count.
"""

import argparse
import json
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

from vaultsync.language.tokens import estimate_tokens

SAMPLES = Path(__file__).parent / "data" / "token_samples.json"
DEFAULT_TOKENIZERS = ["HuggingFaceTB/SmolLM2-135M-Instruct", "FacebookAI/xlm-roberta-base"]
# About as many lines as one part of a context holds.
BLOCK = 5

Count = Callable[[str], int]


def samples() -> dict[str, list[str]]:
    kinds: dict[str, list[str]] = json.loads(SAMPLES.read_bytes())
    return kinds


def counter(name: str) -> Count:
    file = name if Path(name).is_file() else hf_hub_download(name, "tokenizer.json")
    tokenizer = Tokenizer.from_file(file)
    return lambda text: len(tokenizer.encode(text, add_special_tokens=False).ids)


def llama3_counter() -> Count:
    tokenizer = import_module("llama_models.llama3.tokenizer").Tokenizer.get_instance()
    return lambda text: len(tokenizer.encode(text, bos=False, eos=False))


def ratios(lines: list[str], count: Count, size: int) -> list[float]:
    blocks = ("\n".join(lines[at : at + size]) for at in range(0, len(lines), size))
    return [estimate_tokens(block) / count(block) for block in blocks]


def main() -> int:
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("tokenizers", nargs="*", default=DEFAULT_TOKENIZERS)
    parser.add_argument("--llama3", action="store_true")
    parser.add_argument("--text", action="append", type=Path, default=[])
    given = parser.parse_args()
    counters = {name: counter(name) for name in given.tokenizers}
    counters |= {"Llama 3": llama3_counter()} if given.llama3 else {}
    kinds = samples()
    for file in given.text:
        kinds[file.name] = list(filter(str.strip, file.read_text("utf-8-sig").splitlines()))
    is_under = False
    for name, count in counters.items():
        print(f"\n{name:40} overall  lowest block  lines under")
        for kind, lines in kinds.items():
            (overall,) = ratios(lines, count, len(lines))
            lowest = min(ratios(lines, count, BLOCK))
            under = sum(ratio < 1 for ratio in ratios(lines, count, 1))
            print(f"  {kind:38} {overall:7.2f} {lowest:13.2f} {under:5} of {len(lines)}")
            is_under |= lowest < 1
    return int(is_under)


if __name__ == "__main__":
    sys.exit(main())
