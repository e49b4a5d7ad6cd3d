"""The branch that a reply worked on and the files that it edited, as an episode keeps them."""

import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from vaultsync.notes.encoding import one_line
from vaultsync.notes.inert import escape_markup
from vaultsync.privacy.secrets import find_secrets
from vaultsync.screening.list_items import clean_text

_MOST_FILES = 12
_LONGEST_NAME = 150


@dataclass(frozen=True)
class CodeChanges:
    branch: str = ""
    files: tuple[str, ...] = ()

    def fit_to_keep(self, top: Path | None, may_show: Callable[[str], bool]) -> "CodeChanges":
        """Paths become relative to `top`, the repository. A file outside that is dropped."""

        def is_fit(name: str) -> bool:
            return 0 < len(name) <= _LONGEST_NAME and may_show(name)

        files = dict.fromkeys(_relative(file, top) for file in self.files)
        fit = [file for file in list(files)[: 4 * _MOST_FILES] if is_fit(file)]
        return CodeChanges(self.branch if is_fit(self.branch) else "", tuple(fit[:_MOST_FILES]))

    def marks(self) -> str:
        """What follows a message's id."""
        values = {"branch": self.branch, "files": ", ".join(self.files)}
        texts = {key: escape_markup(one_line(clean_text(value))) for key, value in values.items()}
        marks = "".join(f" [{key}: {text}]" for key, text in texts.items() if text)
        return "" if find_secrets(marks) else marks


def _relative(file: str, top: Path | None) -> str:
    path = Path(os.path.normpath(file))
    if top and path.is_relative_to(top):
        path = path.relative_to(top)
    is_inside = path.parts and not path.is_absolute() and path.parts[0] not in ("..", "~")
    return path.as_posix() if is_inside else ""
