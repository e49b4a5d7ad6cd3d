"""No token, private key or password enters git."""

from collections.abc import Iterator

from vaultsync.notes.secrets import NOT_A_SECRET, Secret, find_secrets
from vaultsync.rules.change import Change, Finding
from vaultsync.rules.local_only import is_local_only

# Editors keep their plugins in the vault, and in code `password: x` is a variable.
_CODE = (".js", ".mjs", ".css", ".map")
_BY_NAME_ONLY = ("password", "key or token")


def judge(change: Change) -> Iterator[Finding]:
    known: set[str] | None = None
    for path, text in change.files.items():
        lines: dict[int, str] = {}
        for secret in find_secrets(text):
            known = _known_values(change) if known is None else known
            is_variable = path.endswith(_CODE) and secret.kind in _BY_NAME_ONLY
            if not is_variable and _value(text, secret) not in known:
                lines.setdefault(secret.line, secret.kind)
        for line, kind in lines.items():
            message = (
                f"This looks like a secret ({kind}), and git would keep it for ever. "
                "Take it out, or keep it in a file listed under `local_only` in vaultsync.yaml. "
                f"If it is no secret, add {NOT_A_SECRET} to the line."
            )
            yield Finding("secrets", path, line, message)


def _known_values(change: Change) -> set[str]:
    """What comes out of a local-only file is new to git."""
    return {
        _value(text, secret)
        for path, text in change.old_texts.items()
        if not is_local_only(path, text, change.settings)
        for secret in find_secrets(text)
    }


def _value(text: str, secret: Secret) -> str:
    return "".join(text[secret.start : secret.end].split())
