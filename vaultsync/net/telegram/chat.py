"""Where a message goes: a chat, or one topic of a group."""

import re
from dataclasses import dataclass

from vaultsync.settings.yaml_tree import Value

_FORM = re.compile(r"(-?[1-9][0-9]{0,17})(?:/([1-9][0-9]{0,9}))?")


@dataclass(frozen=True)
class Chat:
    id: int
    topic: int | None = None

    @property
    def is_group(self) -> bool:
        """A channel counts as one. Either is the shared audience, whoever is in it."""
        return self.id < 0

    def __str__(self) -> str:
        return f"{self.id}/{self.topic}" if self.topic else str(self.id)


def read_chat(value: Value) -> Chat:
    if not (found := isinstance(value, str) and _FORM.fullmatch(value.strip())):
        raise ValueError("a chat's id, like 123456789, or a group's and a topic's, like -100123/7")
    return Chat(int(found[1]), int(found[2]) if found[2] else None)
