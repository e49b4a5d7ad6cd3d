"""Random notes and edits. Every line has a word of its own, such as `w17`, to be counted by."""

import itertools
import random
import re
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vaultsync.merge.note_merge import merge_text
from vaultsync.notes.conflict_markers import conflict_markers
from vaultsync.notes.parse import parse_note

WORD = re.compile(r"w\d+")
FORMS = ["- {}", "- {}", "- [ ] do {}", "  - {}", "- 2032-05-04: saw {}", "\n{}\n", "{} goes on"]
FORMS += ["\n## {}\n", "\n### {}\n", "> {}", "- {} #private", "1. {}", "\t- {}", "| {} | y |"]
PIECES = [*("", "", "- a", "- b", "  - a", "\t- c #private", "## A", "# T", "a", "b", "---", "===")]
PIECES += ["```", "~~~", "| a | b |", "|-|-|", "> a", ">", "§", "- ", "k: v", "    x", "- a ^k"]
PIECES += ["- a #conflict", "- c [id: x]", "- d [id: x]", "$$", "tags: [a]", "- ```", "[a]: b"]
ANY_TEXT = st.lists(st.sampled_from(PIECES), max_size=14).map("\n".join)


def words(text):
    return Counter(WORD.findall(text))


def edited(text, rng, fresh, times):
    lines = text.splitlines()
    for _ in range(times):
        worded = [at for at, line in enumerate(lines) if WORD.search(line)]
        action = rng.choice(["add", "append", "reword", "delete", "move"]) if worded else "add"
        new = f"w{next(fresh)}"
        if action in ("add", "append"):
            at = rng.randint(0, len(lines)) if action == "add" else len(lines)
            lines[at:at] = rng.choice(FORMS).format(new).split("\n")
        elif action == "reword":
            at = rng.choice(worded)
            lines[at] = WORD.sub(new, lines[at])
        else:
            line = lines.pop(rng.choice(worded))
            if action == "move":
                lines.insert(rng.randint(0, len(lines)), line)
    return "".join(f"{line}\n" for line in lines)


def versions(seed):
    rng, fresh = random.Random(seed), itertools.count()
    base = edited("", rng, fresh, rng.randint(0, 30))
    return base, *(edited(base, rng, fresh, rng.randint(1, 6)) for _ in range(2))


def private_words(text):
    note = parse_note("a.md", text)
    return {w for entry in note.entries if entry.private or note.private for w in words(entry.text)}


@given(ANY_TEXT, ANY_TEXT, ANY_TEXT)
def test_any_text_merges_the_same_either_way(base, ours, theirs):
    text = merge_text(base, ours, theirs)
    assert text == merge_text(base, theirs, ours)
    assert merge_text(base, ours, base) == merge_text(base, ours, ours) == ours
    assert not conflict_markers(text)
    assert "#conflict #conflict" not in text


@given(st.integers(0, 10**9))
def test_no_line_is_lost_doubled_or_made_public(seed):
    base, ours, theirs = versions(seed)
    text = merge_text(base, ours, theirs)
    old, one, other, kept = (set(words(version)) for version in (base, ours, theirs, text))
    assert (one & other) | (one - old) | (other - old) <= kept <= one | other
    assert set(words(text).values()) <= {1}
    assert (private_words(ours) | private_words(theirs)) & kept <= private_words(text) or (
        base in (ours, theirs)
    )


@given(st.integers(0, 10**9))
def test_an_append_leaves_the_other_side_as_it_was(seed):
    base, ours, _ = (text.replace(" #private", "").rstrip() + "\n" for text in versions(seed))
    end = "\n# End\n\n- last\n"
    assert merge_text(f"top\n\n{base}", f"top\n\n{ours}", f"top\n\n{base}{end}").startswith(
        f"top\n\n{ours}".rstrip()
    )


class History:
    """Commits as git has them, with a merged base where there are several."""

    def __init__(self):
        self.texts, self.ancestors = [""], [{0}]

    def commit(self, text, *parents):
        self.ancestors.append({len(self.texts)}.union(*(self.ancestors[p] for p in parents)))
        self.texts.append(text)
        return len(self.texts) - 1

    def merge(self, one, other):
        common = self.ancestors[one] & self.ancestors[other]
        if one in common or other in common:
            return max(one, other)
        base, *more = sorted(common - {a for c in common for a in self.ancestors[c] - {c}})
        for another in more:
            base = self.merge(base, another)
        text = merge_text(self.texts[base], self.texts[one], self.texts[other])
        return self.commit(text, one, other)


@pytest.mark.parametrize("seed", range(40))
def test_three_replicas_converge_with_every_undeleted_line_once(seed):
    rng, fresh, history = random.Random(seed), itertools.count(), History()
    heads, written, deleted = [0, 0, 0], set(), set()
    for _ in range(40):
        one, other = rng.sample(range(3), 2)
        if (chance := rng.random()) < 0.55:
            before = history.texts[heads[one]]
            after = edited(before, rng, fresh, rng.randint(1, 2))
            written |= set(words(after))
            deleted |= set(words(before) - words(after))
            heads[one] = history.commit(after, heads[one])
        elif chance < 0.85:
            heads[one] = history.merge(heads[one], heads[other])
        else:
            pair = (heads[one], heads[other])
            heads[one], heads[other] = history.merge(*pair), history.merge(*pair[::-1])
            assert history.texts[heads[one]] == history.texts[heads[other]]
    for one, other in ((0, 1), (0, 2), (1, 0), (2, 0)):
        heads[one] = history.merge(heads[one], heads[other])
    (text,) = {history.texts[head] for head in heads}
    assert written - deleted <= set(words(text))
    assert set(words(text).values()) <= {1}
    assert all(line.count("#conflict") <= 1 >= line.count("#private") for line in text.split("\n"))
