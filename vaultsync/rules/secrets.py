"""No token, private key or password enters git."""

from collections import Counter
from collections.abc import Iterator

from vaultsync.privacy.secrets import NOT_A_SECRET, Secret, find_secrets
from vaultsync.rules.change import Change, Finding
from vaultsync.rules.local_only import is_local_only

# Editors keep their plugins in the vault, and in code `password: x` is a variable.
_CODE = (".js", ".mjs", ".css", ".map")
_BY_NAME_ONLY = ("password", "key or token")


def judge(change: Change) -> Iterator[Finding]:
    message = (
        "This looks like a secret ({}), and git would keep it for ever. "
        "Take it out, or keep it in a file listed under `local_only` in vaultsync.yaml. "
        f"If it is no secret, add {NOT_A_SECRET} to the line."
    )
    for (path, line), kind in _added(change).items():
        yield Finding("secrets", path, line, message.format(kind))


def _added(change: Change) -> dict[tuple[str, int], str]:
    """A value counts as old as often as the changed files held it, unless they were local-only."""
    found = [
        (path, secret)
        for path, text in change.files.items()
        for secret in find_secrets(text)
        if not (path.endswith(_CODE) and secret.kind in _BY_NAME_ONLY)
    ]
    if not found:
        return {}
    olds = [
        x for path, x in change.old_texts.items() if not is_local_only(path, x, change.settings)
    ]
    known = Counter(_value(text, secret) for text in olds for secret in find_secrets(text))
    old_lines = {line for text in olds for line in text.split("\n")}
    lines = {path: change.texts[path].split("\n") for path in dict(found)}
    added: dict[tuple[str, int], str] = {}
    # Untouched lines come first, so that it is the new copy of a value that is reported.
    for path, secret in sorted(found, key=lambda x: lines[x[0]][x[1].line - 1] not in old_lines):
        value = _value(change.texts[path], secret)
        known[value] -= 1
        if known[value] < 0:
            added.setdefault((path, secret.line), secret.kind)
    return added


def _value(text: str, secret: Secret) -> str:
    return "".join(text[secret.start : secret.end].split())
