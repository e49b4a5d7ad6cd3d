"""The git pre-commit hook. It runs on every commit, so it imports only what the rules need."""

import os
import sys
from pathlib import Path

from vaultsync.checking.staged import review_staged
from vaultsync.errors import VaultError


def main() -> int:
    """Checks what is staged. git starts a hook at the top of the working tree."""
    try:
        findings = review_staged(Path.cwd(), os.environ)
    except VaultError as error:
        _print(f"vaultsync could not check this commit: {error}")
        return 1
    for finding in findings:
        _print(f"{finding.level}: {finding} [{finding.rule}]")
    if all(finding.level != "error" for finding in findings):
        return 0
    _print(
        "vaultsync stopped the commit. Mend the errors above, `git add` the files, and try again."
    )
    return 1


def _print(text: str) -> None:
    """Replaces control characters, so that a file's name cannot send commands to the terminal."""
    print("".join(c if c.isprintable() else "\ufffd" for c in text), file=sys.stderr)


if __name__ == "__main__":
    sys.exit(main())
