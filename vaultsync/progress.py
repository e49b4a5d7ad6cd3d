"""The callback through which slow work reports its progress."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""It is called with a label, the steps done and the steps in all."""


def no_progress(label: str, done: int, total: int) -> None:
    """Ignores the report."""
