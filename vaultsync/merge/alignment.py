"""Lines up two lists of lines, also where hardly any line is unique."""

from vaultsync.notes.encoding import matching_lines

# How far to look for the end of a change, and how many equal lines show that it has ended.
_REACH = 8
_RUN = 3
_STEPS = sorted(
    ((a, b) for a in range(_REACH) for b in range(_REACH) if a or b),
    key=lambda step: (max(step), abs(step[0] - step[1])),
)


def aligned(old: list[str], new: list[str]) -> dict[int, int]:
    """For each line of `new` that stood in `old`, its place there.

    A diff that leans on unique lines drifts in repetitive text, where a plain walk does well.
    """
    by_diff = matching_lines(old, new)
    if len(set(old)) == len(old):
        return by_diff
    by_walk = _walked(old, new, len(new) - len(by_diff))
    return by_walk if len(by_walk) >= len(by_diff) and len(old) > 4 * _REACH else by_diff


def _walked(old: list[str], new: list[str], most_missed: int) -> dict[int, int]:
    kept: dict[int, int] = {}
    i = j = 0
    while i < len(old) and j < len(new) and j - len(kept) <= most_missed:
        if old[i] == new[j]:
            kept[j] = i
            a = b = 1
        else:
            a, b = _step(old, new, i, j)
        i, j = i + a, j + b
    return kept


def _step(old: list[str], new: list[str], i: int, j: int) -> tuple[int, int]:
    for a, b in _STEPS:
        if old[i + a : i + a + _RUN] == new[j + b : j + b + _RUN]:
            # Lines on the way may still be equal, so a change of equal size is taken one by one.
            return (1, 1) if a == b else (a, b)
    return 1, 1
