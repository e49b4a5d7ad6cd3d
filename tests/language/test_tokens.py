import pytest
from hypothesis import given
from hypothesis import strategies as st

from benchmarks.token_estimate import counter, ratios, samples
from vaultsync.language.tokens import estimate_tokens
from vaultsync.memory.recall.answer import SYSTEM_PROMPT


@pytest.fixture(scope="module")
def count():
    return counter("HuggingFaceTB/SmolLM2-135M-Instruct")


@pytest.mark.parametrize("kind", samples())
def test_the_estimate_is_neither_under_nor_wasteful(count, kind):
    lines = samples()[kind]
    assert min(ratios(lines, count, 1)) >= 1
    assert ratios(lines, count, len(lines))[0] < 1.5


def test_the_system_prompt_fits_the_edge_profile(count):
    assert count(SYSTEM_PROMPT) <= estimate_tokens(SYSTEM_PROMPT) < 100


@given(st.lists(st.text() | st.text("aZ9 -я語\udce9\t"), max_size=5))
def test_a_budget_can_be_kept_line_by_line(lines):
    parts = sum(map(estimate_tokens, lines)) + len(lines[1:])
    assert estimate_tokens("\n".join(lines)) <= parts


@given(st.text())
def test_only_empty_text_is_free(text):
    assert bool(text) <= estimate_tokens(text) <= len(text.encode())
