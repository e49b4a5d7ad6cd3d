"""How long work reports on itself, without knowing who is watching."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]
"""Called with a label, the steps done and the steps in all."""


def no_progress(label: str, done: int, total: int) -> None:
    """The progress of work that nobody watches."""
