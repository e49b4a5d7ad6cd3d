"""Writes vaultsync/privacy/scanner_rules.json from the rules in Kingfisher, a secret scanner.

pip runs this when it builds the package. The scanner itself takes half a second to start, and
seconds the first time, which is too long for a hook. So its patterns are translated for `re`, each
with the words by which a text shows that it is worth trying.
"""

import json
import re
from collections.abc import Iterable, Iterator
from importlib.metadata import distribution
from pathlib import Path
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface
from kingfisher_sdk import Rules

# These span lines or take any placeholder. `secrets.py` finds the keys and passwords in them.
_LEFT_OUT = re.compile(
    r"curl-|generic-|private-key$|gcp-(?:application-default|service-account)|kubernetes-secret|"
    r".*connection-string|slack-webhook"
)
# These name an account, and open nothing.
_NO_SECRET = re.compile(r"client-id|-(?:pub|public|publishable)-(?:key|token)|user-api-id")
# The scanner reads source code, where a value ends with a quote. In prose a full stop may follow.
_END_OF_VALUE = r"""(?:\\?['"\x60]|[\s;]|\\[nr]|$)"""
# A start such as `glpat-` or `(?:sk|rk)_`, which is proof enough.
_PREFIX = re.compile(r"(?:\(\?i\))?(?:\\b)?\(?(?:[\w-]{4}|\(\?:[\w|]+\)_)")
_PIECE = re.compile(r"\\.|\[(?:\\.|[^\]\\])++\]|\(\?i\)|.", re.S)


def for_python(pattern: str) -> str:
    """In Go's syntax, `(?i)` holds from where it stands to the end of its group."""
    pattern = pattern.replace("[[:alnum:]]", "[A-Za-z0-9]").replace(r"\z", r"\Z")
    pieces, opened = [], [0]
    for at, piece in enumerate(_PIECE.findall(pattern)):
        if piece == "(?i)" and at:
            piece, opened[-1] = "(?i:", opened[-1] + 1
        elif piece == "(":
            opened.append(0)
        elif piece == ")":
            piece += ")" * opened.pop()
        pieces.append(piece)
    return "".join(pieces) + ")" * opened.pop()


def signs_of(parsed: Iterable[tuple[Any, Any]]) -> list[str]:
    """Lower-case words, as long as can be, of which every match holds one."""
    choices, word = [[""]], ""
    for operation, value in parsed:
        word = word + chr(value).lower() if operation.name == "LITERAL" else ""
        choices.append([word])
        if operation.name == "BRANCH":
            choices.append([sign for branch in value[1] for sign in signs_of(branch)])
        elif operation.name == "SUBPATTERN" or (operation.name.endswith("REPEAT") and value[0]):
            choices.append(signs_of(value[-1]))
    return max(choices, key=lambda signs: min(map(len, signs)))


def least_entropy(node: Any) -> float:
    """The rule's own floor, from its filter `entropy(secret) < N`."""
    if not isinstance(node, dict):
        return 0
    if node.get("left", {}).get("callee", {}).get("value") == "entropy":
        return float(node["right"]["value"])
    return max(least_entropy(node.get("left")), least_entropy(node.get("right")))


def translated_rules() -> Iterator[dict[str, object]]:
    catalogue = Rules(cache=False)
    for rule in map(catalogue.detail, sorted(row["id"] for row in catalogue.metadata())):
        name = re.sub(r"^betterleaks\.|^veles\.secrets/|\.\d+$", "", rule["id"])
        if not rule["visible"] or rule["path"] or _LEFT_OUT.match(name) or _NO_SECRET.search(name):
            continue
        pattern, prefix = rule["pattern"], _PREFIX.match(rule["pattern"])
        if prefix:
            # No `\b`, which an underscore before the token would defeat.
            pattern = prefix[0].replace(r"\b", "") + pattern[prefix.end() :]
        pattern = for_python(pattern.replace(_END_OF_VALUE, "" if prefix else r"(?![\w-])"))
        signs = sorted(set(signs_of(_parser.parse(pattern))))
        if all(len(sign) > 1 for sign in signs):
            yield {
                "kind": name.replace("-", " "),
                "signs": signs,
                "pattern": pattern,
                "group": rule["betterleaks_secret_group"],
                "entropy": None if prefix else least_entropy(rule["betterleaks_filter"]),
            }


class WriteRules(BuildHookInterface[Any]):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        file = Path(self.root, "vaultsync/privacy/scanner_rules.json")
        file.write_text(json.dumps(list(translated_rules())), "utf-8")
        scanner = distribution("kingfisher-secret-scanner")
        notices = [
            f"{file.name} holds rules of {scanner.name} {scanner.version}, translated.\n",
            *(scanner.read_text(f"licenses/{name}") or "" for name in ("NOTICE", "LICENSE")),
        ]
        file.with_suffix(".license").write_text("\n".join(notices), "utf-8")
