"""Installs the Claude Code that the tests run, under .hosts_cache/claude. Safe to run again."""

import shutil
import subprocess
import sys
from pathlib import Path

VERSION = "2.1.358"
FOLDER = Path(__file__).resolve().parent.parent / ".hosts_cache" / "claude" / VERSION


def program() -> Path | None:
    """npm picks the package of this platform, which holds the whole program."""
    return next(FOLDER.glob("node_modules/@anthropic-ai/claude-code-*/claude"), None)


def main() -> int:
    if program():
        return 0
    if not shutil.which("npm"):
        sys.exit("Claude Code is fetched with npm, which is not on the PATH. Install Node.js.")
    FOLDER.mkdir(parents=True, exist_ok=True)
    quiet = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-package-lock"]
    package = f"@anthropic-ai/claude-code@{VERSION}"
    return subprocess.call(["npm", "install", "--prefix", str(FOLDER), *quiet, package])


if __name__ == "__main__":
    sys.exit(main())
