"""Fits the rotation that turns the multilingual model's vectors towards the English MiniLM's.

python benchmarks/fit_rotation.py

Both models read the same English sentences. A rotation changes no cosine within one model.
On sentences outside the fit, the two models' vectors then have a cosine of 0.64.
"""

import random
from pathlib import Path

import numpy as np

from vaultsync.language.embedding import load_minilm
from vaultsync.language.multilingual import ROTATION_FILE, load_multilingual

_EXAMPLES = Path(__file__).parent / "data" / "classifiers"
_FITTED, _LEFT_OUT = 2000, 100

if __name__ == "__main__":
    (english, problem), (other, its_problem) = load_minilm(), load_multilingual(download=True)
    if not (english and other):
        raise SystemExit(str(problem or its_problem))
    files = (_EXAMPLES / f"{name}.txt" for name in ("lasting", "message", "progress", "subject"))
    lines = (line for file in files for line in file.read_text("utf-8").splitlines())
    every = sorted({line.rpartition(" | ")[2] for line in lines if " | " in line})
    texts = random.Random(0).sample(every, _FITTED + _LEFT_OUT)
    source = np.array([other.unturned(text) for text in texts])
    target = np.array([english.encode(text) for text in texts])
    left, _, right = np.linalg.svd(source[:_FITTED].T @ target[:_FITTED])
    np.save(ROTATION_FILE, (left @ right).astype(np.float16))
    cosines = (source[_FITTED:] @ left @ right * target[_FITTED:]).sum(axis=1)
    print(f"On sentences left out, the two models' vectors have a cosine of {cosines.mean():.2f}.")
