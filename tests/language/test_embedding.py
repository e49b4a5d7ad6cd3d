import os
import subprocess
import sys

import numpy as np
from model2vec import StaticModel
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

NOTES = {"Garage.md": "- Renewed the car insurance\n- Oiled the bicycle\n"}


def texts(vault, query):
    return [hit.text for hit in vault.search(query)]


def save_model(folder, synonyms):
    """A real model2vec folder that knows two words, and takes them to mean the same."""
    vocabulary = {word: number for number, word in enumerate(["[UNK]", *synonyms])}
    tokenizer = Tokenizer(models.WordLevel(vocabulary, unk_token="[UNK]"))
    tokenizer.normalizer = normalizers.Lowercase()
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    vectors = np.array([[0, 1], [1, 0], [1, 0]], np.float32)
    StaticModel(vectors, tokenizer, normalize=True).save_pretrained(folder)


def test_no_model_is_a_choice_and_no_problem(vault_of):
    vault = vault_of(NOTES, "model: none")
    assert texts(vault, "insurance") == ["Renewed the car insurance"]
    assert texts(vault, "vehicle") == []
    assert "Renewed" in vault.recall("when is the car insurance due?").text
    status = vault.status()
    assert (status.ok, status.search, status.problems) == (True, "keywords", [])


def test_the_index_follows_the_model_setting(vault_of, save, tmp_path):
    vault = vault_of(NOTES)
    assert "Oiled the bicycle" not in texts(vault, "teapot")
    save_model(tmp_path, ["teapot", "bicycle"])
    save(vault.root, {"vaultsync.yaml": f"model: {tmp_path}\n"})
    assert texts(vault, "teapot") == ["Oiled the bicycle"]
    assert vault.status().search == "hybrid"


def test_a_missing_model_is_said_once_and_index_tries_again(vault_of, tmp_path, caplog):
    vault = vault_of(NOTES, f"model: {tmp_path / 'model'}")
    assert texts(vault, "bicycle") == texts(vault, "oiled") == ["Oiled the bicycle"]
    assert caplog.text.count("Searching by keywords only") == 1
    status = vault.status()
    assert (status.ok, status.search) == (False, "keywords")
    assert [problem.kind for problem in status.problems] == ["model"]
    save_model(tmp_path / "model", ["teapot", "bicycle"])
    assert vault.index().ok
    assert texts(vault, "teapot") == ["Oiled the bicycle"]


def test_offline_with_no_model_search_runs_on_keywords_and_says_so(vault_of, tmp_path):
    offline = {"XDG_CACHE_HOME": str(tmp_path), "HF_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"}
    done = subprocess.run(
        [sys.executable, "-m", "vaultsync", "-C", vault_of(NOTES).root, "search", "bicycle"],
        capture_output=True,
        text=True,
        env=os.environ | offline,
    )
    assert (done.returncode, done.stdout) == (0, "Garage.md:2\n  Oiled the bicycle\n")
    assert "keywords only" in done.stderr
    assert "Traceback" not in done.stderr
