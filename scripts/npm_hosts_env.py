"""Installs the coding assistants that the tests run, under .hosts_cache. Safe to run again.

python3 scripts/npm_hosts_env.py [claude] [codex] [gemini] [opencode]
"""

import shutil
import subprocess
import sys
from pathlib import Path

CACHE = Path(__file__).resolve().parent.parent / ".hosts_cache"
# Each one's package, its version, and where its program is. npm picks the build of this platform.
HOSTS = {
    "claude": ("@anthropic-ai/claude-code", "2.1.358", "@anthropic-ai/claude-code-*/claude"),
    "codex": ("@openai/codex", "0.177.3", "@openai/codex-*/vendor/*/bin/codex"),
    "gemini": ("@google/gemini-cli", "0.72.0", "@google/gemini-cli/bundle/gemini.js"),
    "opencode": ("opencode-ai", "1.19.5", "opencode-*-*/bin/opencode"),
}


def program(host: str) -> Path | None:
    _, version, pattern = HOSTS[host]
    return min((CACHE / host / version / "node_modules").glob(pattern), default=None)


def install(host: str) -> int:
    package, version, _ = HOSTS[host]
    if not shutil.which("npm"):
        sys.exit(f"{package} is fetched with npm, which is not on the PATH. Install Node.js.")
    (folder := CACHE / host / version).mkdir(parents=True, exist_ok=True)
    quiet = ["--ignore-scripts", "--no-audit", "--no-fund", "--no-package-lock"]
    command = ["npm", "install", "--prefix", str(folder), *quiet, f"{package}@{version}"]
    return subprocess.call(command)


def main() -> int:
    if not set(hosts := sys.argv[1:] or HOSTS) <= HOSTS.keys():
        sys.exit(f"Name some of {', '.join(HOSTS)}, or none for all.")
    return max((install(host) for host in hosts if not program(host)), default=0)


if __name__ == "__main__":
    sys.exit(main())
