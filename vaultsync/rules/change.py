"""What a rule takes and what it returns."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal

from vaultsync.disk.file_kinds import is_markdown
from vaultsync.errors import Problem
from vaultsync.notes.dated_runs import without_inner_items
from vaultsync.notes.encoding import line_changes
from vaultsync.rules.local_only import is_local_only
from vaultsync.settings.config import Settings

Level = Literal["error", "warning"]


@dataclass(frozen=True)
class Change:
    """A change to the vault. `texts` has each changed file's new text, or "" if it is removed.

    `before` reads any file as it was, or "" if there was none. `renamed` maps a new path to the old
    one. A rename that it lacks is recognised by its text, if the old path is in `texts`. `journal`
    reads the texts of the journal.
    """

    texts: Mapping[str, str]
    before: Callable[[str], str]
    settings: Settings
    renamed: Mapping[str, str] = field(default_factory=dict)
    journal: Callable[[], Iterable[str]] = tuple

    def after(self, path: str) -> str:
        if path in self.texts:
            return self.texts[path]
        return "" if path in self.renamed.values() else self.before(path)

    def origin(self, path: str) -> str:
        """The path that the file had before."""
        if path in self.renamed:
            return self.renamed[path]
        if not self._removed or self.before(path):
            return path
        return self._removed.get(self.texts[path], path)

    def old(self, path: str) -> str:
        """The file's text before, wherever it lay."""
        return self.before(self.origin(path))

    @cached_property
    def files(self) -> dict[str, str]:
        """The changed files that rules judge: those that are still there and not local-only."""
        texts = self.texts.items()
        return {p: text for p, text in texts if text and not is_local_only(p, text, self.settings)}

    @cached_property
    def notes(self) -> dict[str, str]:
        return {
            path: text
            for path, text in self.files.items()
            if is_markdown(path) and "/." not in f"/{path}"
        }

    @cached_property
    def shortened(self) -> dict[str, str]:
        """The `files`, with blanks for old dated items, so that a long log is quick to judge."""
        texts = {}
        for path, text in self.files.items():
            old = "" if is_local_only(path, old := self.before(path), self.settings) else old
            texts[path] = without_inner_items(text, line_changes(old, text)[0]) if old else text
        return texts

    @cached_property
    def old_texts(self) -> dict[str, str]:
        """What the changed files held. Text that moves from one to another is not new."""
        paths = dict.fromkeys((*self.texts, *self.renamed.values()))
        return {path: text for path in paths if (text := self.before(path))}

    @cached_property
    def old_lines(self) -> set[str]:
        """The lines of `old_texts`, stripped."""
        return {line.strip() for text in self.old_texts.values() for line in text.split("\n")}

    @cached_property
    def _removed(self) -> dict[str, str]:
        return {self.before(path): path for path, text in self.texts.items() if not text}


@dataclass(frozen=True)
class Finding:
    """What a rule found. The message names the remedy, and quotes nothing from a note's body."""

    rule: str
    path: str
    line: int
    message: str
    level: Level = "error"

    def __str__(self) -> str:
        return f"{self.path}:{self.line}: {self.message}"

    def as_problem(self) -> Problem:
        """Returns it as a line of `status`."""
        cause, _, remedy = self.message.partition(". ")
        return Problem(self.rule, f"{cause}.", remedy, self.path, self.line, self.level)
