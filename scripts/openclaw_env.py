"""Installs the OpenClaw that the tests run, under .hosts_cache/openclaw. Safe to run again.

    python3 scripts/openclaw_env.py

It uses the Node on PATH if that is new enough, and else gets one with micromamba.
"""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

OPENCLAW = "2026.9.6"
NODE = "nodejs>=26.1,<27"
HOME = Path(__file__).resolve().parent.parent / ".hosts_cache" / "openclaw"


def new_enough(node: Path) -> bool:
    """By the `engines` of that release of OpenClaw."""
    if not node.exists():
        return False
    said = subprocess.run([node, "--version"], capture_output=True, text=True).stdout
    version = tuple(int(part) for part in said.strip().lstrip("v").split(".")[:2] if part.isdigit())
    return (24, 16) <= version < (25,) or version >= (26, 1)


def find_node() -> Path:
    own = HOME / "node" / "bin" / "node"
    on_path = shutil.which("node")
    for node in (own, *([Path(on_path)] if on_path else [])):
        if new_enough(node):
            return node
    micromamba = shutil.which("micromamba")
    if micromamba is None:
        sys.exit("OpenClaw needs Node 24.16 or 26.1. Put one on PATH, or install micromamba.")
    create = ["create", "--yes", "--quiet", "--override-channels", "--channel", "conda-forge"]
    subprocess.run([micromamba, *create, "--prefix", HOME / "node", NODE], check=True)
    return own


def main() -> None:
    HOME.mkdir(parents=True, exist_ok=True)
    node, ready = find_node(), HOME / "ready.json"
    entry = HOME / "node_modules" / "openclaw" / "openclaw.mjs"
    wanted = json.dumps({"version": OPENCLAW, "node": str(node), "entry": str(entry)})
    if not (ready.exists() and ready.read_text() == wanted and entry.exists()):
        ready.unlink(missing_ok=True)
        path = f"{node.parent}{os.pathsep}{os.environ['PATH']}"
        quiet = ["--no-audit", "--no-fund", "--no-package-lock", "--no-update-notifier"]
        install = ["npm", "install", "--prefix", str(HOME), *quiet, f"openclaw@{OPENCLAW}"]
        subprocess.run(install, check=True, env=os.environ | {"PATH": path})
        ready.write_text(wanted)
    print(f"OpenClaw {OPENCLAW} is in {HOME}")


if __name__ == "__main__":
    main()
