"""Installs what the tests have of SilverBullet's parser, under .hosts_cache. Safe to run again.

Its npm package lacks the parser itself. It has the parser's patterns for links and tags, and names
the version of @lezer/markdown that the parser extends.
"""

import json
import shutil
import subprocess
import sys
import tarfile
from pathlib import Path

VERSION = "2.11.0"
FOLDER = Path(__file__).resolve().parent.parent / ".hosts_cache" / "silverbullet" / VERSION
PATTERNS = FOLDER / "patterns.mjs"


def main() -> int:
    if PATTERNS.exists():
        return 0
    if not shutil.which("npm"):
        sys.exit("SilverBullet is fetched with npm, which is not on the PATH. Install Node.js.")
    FOLDER.mkdir(parents=True, exist_ok=True)
    # To install it would bring in the libraries of the whole editor.
    pack = ["npm", "pack", "--silent", f"@silverbulletmd/silverbullet@{VERSION}"]
    archive = subprocess.check_output(pack, cwd=FOLDER, text=True).strip()
    with tarfile.open(FOLDER / archive) as package:
        manifest = package.extractfile("package/package.json")
        patterns = package.extractfile("package/client/markdown_parser/constants.ts")
        assert manifest and patterns
        parser = f"@lezer/markdown@{json.load(manifest)['dependencies']['@lezer/markdown']}"
        quiet = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-package-lock"]
        subprocess.check_call(["npm", "install", "--prefix", str(FOLDER), *quiet, parser])
        PATTERNS.write_bytes(patterns.read())
    return 0


if __name__ == "__main__":
    sys.exit(main())
