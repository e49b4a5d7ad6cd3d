"""What a rule is given and what it gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

from vaultsync.config import Settings


@dataclass(frozen=True)
class Change:
    """`texts` holds the new text of each changed note; `before` reads any note as it was."""

    texts: Mapping[str, str]
    before: Callable[[str], str]
    settings: Settings

    def after(self, path: str) -> str:
        return self.texts[path] if path in self.texts else self.before(path)


@dataclass(frozen=True)
class Finding:
    """The message names the remedy."""

    rule: str
    path: str
    line: int
    message: str
