"""Sets up .venv on first use, then runs the demo, the tests or the linters.

    python3 scripts/dev.py demo
    python3 scripts/dev.py test [pytest arguments]
    python3 scripts/dev.py quick [pytest arguments]
    python3 scripts/dev.py lint [ruff] [format] [mypy] [imports] [reference]

Needs only Python 3.11 or newer, and git.
"""

# Lets an older Python get as far as being told that it is too old.
from __future__ import annotations

import hashlib
import importlib.util
import shutil
import subprocess
import sys
from pathlib import Path

OLDEST_PYTHON = (3, 11)
ROOT = Path(__file__).resolve().parent.parent
VENV = ROOT / ".venv"
BIN = VENV / "bin"
STAMP = VENV / "installed.txt"
# tests/conftest.py defines --quick. The paths need real assistants or a fresh install.
QUICK = ["--quick", "--ignore=tests/assistants", "--ignore=tests/test_install.py"]
LINTERS = {
    "ruff": [["ruff", "check", "."]],
    "format": [["ruff", "format", "--check", "."]],
    "mypy": [["mypy"]],
    "imports": [["lint-imports"]],
    "reference": [
        ["python", "scripts/cli_reference.py", "--check"],
        ["python", "scripts/python_reference.py", "--check"],
    ],
}


def run(program: str, *arguments: str) -> int:
    """Runs a program of the virtual environment, from the top of the checkout."""
    return subprocess.call([str(BIN / program), *arguments], cwd=ROOT)


def require_tools() -> None:
    if sys.version_info < OLDEST_PYTHON:
        sys.exit(
            f"vaultsync needs Python 3.11 or newer, and this is {sys.version.split()[0]}. "
            "Run this script with a newer one, such as python3.12."
        )
    if not shutil.which("git"):
        sys.exit("vaultsync needs git, which is not on the PATH. Install it and try again.")


def make_venv() -> None:
    print(f"Making {VENV}", file=sys.stderr)
    has_modules = all(map(importlib.util.find_spec, ("venv", "ensurepip")))
    if not has_modules or subprocess.call([sys.executable, "-m", "venv", "--clear", str(VENV)]):
        sys.exit(
            "This Python could not make a virtual environment. It needs its venv and ensurepip "
            "modules; on Debian and Ubuntu, run `sudo apt install python3-venv` and try again."
        )


def install(with_dev_tools: bool) -> None:
    """The stamp says where the checkout lay, which pyproject.toml it had, and what was added."""
    state = [str(ROOT), hashlib.sha256((ROOT / "pyproject.toml").read_bytes()).hexdigest()]
    stamp = STAMP.read_text("utf-8").splitlines() if STAMP.exists() else []
    # A virtual environment holds absolute paths, so it does not survive a move.
    has_moved = bool(stamp) and stamp[0] != state[0]
    if has_moved or not ((BIN / "python").exists() and (BIN / "pip").exists()):
        make_venv()
    elif stamp[:2] == state and (not with_dev_tools or "dev" in stamp):
        return
    print("Installing vaultsync and its dependencies; this takes a minute.", file=sys.stderr)
    options = ["--quiet", "--disable-pip-version-check", "--editable"]
    if run("python", "-m", "pip", "install", *options, ".[dev]" if with_dev_tools else "."):
        sys.exit("pip could not install vaultsync. Mend what it reports above and try again.")
    STAMP.write_text("\n".join([*state, "dev" if with_dev_tools else "base"]), "utf-8")


def lint(names: list[str]) -> int:
    """Runs them all, so that one failure does not hide the next."""
    failed = [name for name in names if sum(run(*line) != 0 for line in LINTERS[name])]
    if failed:
        print(f"Failed: {', '.join(failed)}", file=sys.stderr)
    return int(bool(failed))


def main(arguments: list[str]) -> int:
    command, *rest = arguments or [""]
    if command in ("-h", "--help"):
        print(__doc__)
        return 0
    is_known = command in ("demo", "test", "quick", "lint")
    if not is_known or (command == "lint" and set(rest) - set(LINTERS)):
        print(__doc__, file=sys.stderr)
        return 2
    require_tools()
    install(with_dev_tools=command != "demo")
    if command == "demo":
        return run("vaultsync", "demo", *rest)
    if command == "lint":
        return lint(rest or list(LINTERS))
    selection = QUICK if command == "quick" else []
    return run("pytest", "-n", "auto", "--dist", "loadfile", *selection, *rest)


if __name__ == "__main__":
    try:
        sys.exit(main(sys.argv[1:]))
    except KeyboardInterrupt:
        sys.exit(130)
