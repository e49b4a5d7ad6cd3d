"""Tells which of the tagged lines that stand below each other are versions of one line.

Where that is not plain, a merge numbers the tags: `#conflict(1)`, `#conflict(2)`. Lines without
numbers, which an earlier release or a hand edit left, are grouped by their words.
"""

from collections.abc import Callable, Iterable
from itertools import combinations, groupby
from statistics import fmean

from vaultsync.merge.conflict_tags import PRIVATE, conflict_number, is_conflict, is_notice
from vaultsync.merge.outline import Unit, indent
from vaultsync.merge.unit_matching import share_of, words_in

# The share of words from which two lines count as related.
_RELATED = 0.5
_MOST_VERSIONS = 6
# Two devices are the rule, so any other size of group needs more evidence.
_COST_OF_ODD_SIZE = 0.15


def tagged_runs(units: Iterable[Unit]) -> list[list[Unit]]:
    """The tagged units, cut wherever two of them cannot be versions of one."""
    runs: list[list[Unit]] = []
    for unit in (unit for unit in units if is_conflict(unit.text)):
        if runs and _continues(runs[-1][-1], unit):
            runs[-1].append(unit)
        else:
            runs.append([unit])
    return runs


def _continues(above: Unit, unit: Unit) -> bool:
    is_aligned = indent(above.prefix + above.text) == indent(unit.prefix + unit.text)
    return unit.before is above and is_aligned and not any(is_notice(u.text) for u in (above, unit))


def group_versions(units: Iterable[Unit], decrypt: Callable[[str], str] = str) -> list[list[Unit]]:
    """Groups the tagged units, so that each group has the versions of one line or block."""
    groups = []
    for run in tagged_runs(units):
        for number, same in groupby(run, lambda unit: conflict_number(unit.text)):
            group = list(same)
            groups += [group] if number else grouped_by_words(group, decrypt)
    return groups


def grouped_by_words(run: list[Unit], decrypt: Callable[[str], str] = str) -> list[list[Unit]]:
    """In doubt a line stands alone, since settling that deletes nothing."""
    words = [words_in(decrypt(unit.key.partition(" ")[2])) for unit in run]

    def is_related(span: range) -> bool:
        return all(
            any(share_of(words[at], words[other]) >= _RELATED for other in span if other != at)
            for at in span
        )

    # What all of the lines say tells no two of them apart.
    common = set.intersection(*words)
    own = [each - common for each in words]
    best: list[tuple[float, list[range]]] = [(0, [])]
    for stop in range(1, len(run) + 1):
        options = []
        for start in range(max(0, stop - _MOST_VERSIONS), stop):
            span = range(start, stop)
            is_paired_off = len(span) == 2 and start % 2 == len(run) % 2 == 0
            if len(span) == 1 or is_paired_off or is_related(span):
                shares = [share_of(own[a], own[b]) for a, b in combinations(span, 2)]
                score = len(span) * fmean(shares or [0]) - _COST_OF_ODD_SIZE * abs(len(span) - 2)
                score -= _COST_OF_ODD_SIZE / 10 * (len(span) == 1)
                options.append((best[start][0] + score, [*best[start][1], span]))
        best.append(max(options, key=lambda option: option[0]))
    spans = best[-1][1]
    # Two devices leave nothing but pairs, whatever those say. Lines that were each made private
    # again look the same, though.
    are_pairs = all(len(span) == 2 for span in spans)
    groups: list[list[Unit]] = []
    for span in spans:
        group = run[span.start : span.stop]
        may_be_lone = not are_pairs or all(PRIVATE in unit.text for unit in group)
        groups += [[unit] for unit in group] if may_be_lone and not is_related(span) else [group]
    return groups
