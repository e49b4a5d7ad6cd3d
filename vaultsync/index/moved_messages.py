"""The messages that the user has moved out of the scope of their conversation."""

import numpy as np

from vaultsync.index.view import View


def moved_rows(view: View) -> list[int]:
    rows: list[int] = np.flatnonzero(view["has_scope"] & view.episodes & view.visible).tolist()
    return rows


def moved_to(view: View, row: int) -> str:
    """The scope of a row whose message was moved, or "" for any other."""
    if not (view["has_scope"][row] and view.episodes[row]):
        return ""
    line = view["line"][row]
    return next((scope for first, last, scope in view.note(row).moved if first <= line <= last), "")


def project_at(view: View, row: int) -> str:
    """The project that a row of an episode was said in, or has been moved to."""
    scope = moved_to(view, row)
    return scope.partition("project ")[2] if scope else view.note(row).project
