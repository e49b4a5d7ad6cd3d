"""What a tool is made of, and who calls it."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any, Literal

from vaultsync.errors import VaultError

if TYPE_CHECKING:
    from vaultsync.vault import Vault


Reply = dict[str, Any]
# A tool that "changes" may replace or retire something, and does not only add.
_Effect = Literal["reads", "adds", "changes"]


@dataclass(frozen=True)
class Argument:
    """Empty text counts as left out, unless the argument is `verbatim`."""

    name: str
    description: str
    type: Literal["string", "integer", "boolean", "array"] = "string"
    required: bool = False
    choices: tuple[str, ...] = ()
    verbatim: bool = False

    @property
    def schema(self) -> dict[str, Any]:
        choices = {"enum": list(self.choices)} if self.choices else {}
        details = {"items": {"type": "string", **choices}} if self.type == "array" else choices
        return {"type": self.type, **details, "description": self.description}


SHARE = Argument("share", "True lets shared chats see it. Only if the owner asks.", "boolean")


def privacy_of(share: bool) -> bool | None:
    """The `private` to ask of the vault. Models send `false` without meaning it."""
    return False if share else None


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: tuple[Argument, ...]
    effect: _Effect
    answer: Callable[..., Reply]

    @property
    def read_only(self) -> bool:
        """True if it changes no note and makes no commit."""
        return self.effect == "reads"

    @property
    def parameters(self) -> dict[str, Any]:
        """Its arguments as a JSON schema."""
        properties = {argument.name: argument.schema for argument in self.arguments}
        schema: dict[str, Any] = {"type": "object", "properties": properties}
        if required := [argument.name for argument in self.arguments if argument.required]:
            schema["required"] = required
        return schema


def tool(
    effect: _Effect, description: str, *arguments: Argument
) -> Callable[[Callable[..., Reply]], Tool]:
    """Makes a tool of a function, which takes a `Caller` and then the arguments by name."""

    def make(answer: Callable[..., Reply]) -> Tool:
        return Tool(answer.__name__, " ".join(description.split()), arguments, effect, answer)

    return make


@dataclass(frozen=True)
class Caller:
    """Who is calling. The host decides that, and no argument of a tool can change it.

    `audience` is already narrowed to that of the room. `place` is a project's name, or the
    working folder.
    """

    vault: Vault
    room: str | None
    audience: str
    conversation: str | None = None
    place: str = ""

    @property
    def is_owner(self) -> bool:
        return self.audience == "owner"

    @property
    def project(self) -> str:
        is_somewhere = self.place or self.room
        return self.vault.projects.at(self.place, room=self.room) if is_somewhere else ""

    def scope_for(self, text: str) -> str:
        return self.vault.projects.scope_for(text, self.place, room=self.room)

    def own_room(self) -> str:
        if self.room is None:
            raise VaultError(
                "This conversation is in no room, and only the owner can put it in one. "
                "Use the tasks tool to see what is going on, and the remember tool to leave word."
            )
        return self.room
