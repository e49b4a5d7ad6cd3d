"""Installs the real Hermes in an environment of its own, for the tests of the memory provider.

Hermes pins packages that vaultsync needs in other versions, so the two cannot share one.
Prints the environment's folder. A second run does nothing.
"""

import subprocess
import sys
import venv
from pathlib import Path

REQUIREMENT = "hermes-agent==0.19.0"
FOLDER = Path(__file__).resolve().parent.parent / ".hosts_cache" / "hermes"
PYTHON = FOLDER / "bin" / "python"
STAMP = FOLDER / "installed"


def is_ready() -> bool:
    """The stamp is written last and names the folder, since an environment cannot be moved."""
    return PYTHON.exists() and STAMP.exists() and STAMP.read_text() == _stamp()


def _stamp() -> str:
    return f"{REQUIREMENT}\n{FOLDER}\n"


def main() -> int:
    if not is_ready():
        venv.create(FOLDER, clear=True, symlinks=True, with_pip=True)
        install = [str(PYTHON), "-m", "pip", "install", "--quiet", REQUIREMENT]
        if subprocess.run(install, stdout=sys.stderr, check=False).returncode:
            print(f"Could not install {REQUIREMENT}: see pip's message above.", file=sys.stderr)
            return 1
        STAMP.write_text(_stamp())
    print(FOLDER)
    return 0


if __name__ == "__main__":
    sys.exit(main())
