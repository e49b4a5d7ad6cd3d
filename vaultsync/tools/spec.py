"""What a tool is: its arguments, its hints and the function that answers it."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

Reply = dict[str, Any]


@dataclass(frozen=True)
class ToolSpec:
    """`parameters` is a JSON schema. A `read_only` tool changes no note and makes no commit.
    A `destructive` one may replace or retire something, where the others only add."""

    name: str
    description: str
    parameters: dict[str, Any]
    read_only: bool
    destructive: bool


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


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: tuple[Argument, ...]
    effect: Literal["reads", "adds", "changes"]
    answer: Callable[..., Reply]

    @property
    def spec(self) -> ToolSpec:
        schema: dict[str, Any] = {
            "type": "object",
            "properties": {it.name: it.schema for it in self.arguments},
        }
        if required := [it.name for it in self.arguments if it.required]:
            schema["required"] = required
        reads, changes = self.effect == "reads", self.effect == "changes"
        return ToolSpec(self.name, self.description, schema, reads, changes)


def tool(
    effect: Literal["reads", "adds", "changes"], description: str, *arguments: Argument
) -> Callable[[Callable[..., Reply]], Tool]:
    """Makes a tool of a function, which takes a `Caller` and then the arguments by name."""

    def make(answer: Callable[..., Reply]) -> Tool:
        return Tool(answer.__name__, " ".join(description.split()), arguments, effect, answer)

    return make
