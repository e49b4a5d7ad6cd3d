"""The real coding assistants, each with a home of its own, talking to a model on loopback."""

import json
import os
import subprocess
from pathlib import Path

from scripts.npm_hosts_env import program
from tests.helpers import not_installed


class Program:
    """Its telemetry and its checks for updates are off, so that it talks to loopback alone."""

    name = ""

    def __init__(self, model, home):
        if not program(self.name):
            not_installed(f"{self.name} is not installed; run scripts/npm_hosts_env.py.")
        self.model, self.home, self.replies = model, home, model.replies
        (home / "work").mkdir(exist_ok=True)
        for path, text in self.files().items():
            (home / path).parent.mkdir(parents=True, exist_ok=True)
            (home / path).write_text(text)

    def files(self):
        return {}

    def say(self, prompt, *options, folder="work", **variables):
        """Returns the conversation as the model last got it, as JSON text."""
        env = {name: os.environ[name] for name in ("PATH", "XDG_CACHE_HOME", "VAULTSYNC_STANDBY")}
        # Whatever else it would fetch ends at the model's server too.
        env |= dict.fromkeys(("HTTPS_PROXY", "HTTP_PROXY"), self.model.address)
        env |= {"HOME": str(self.home), "NO_PROXY": "127.0.0.1", "PWD": str(self.home / folder)}
        done = subprocess.run(
            [program(self.name), *self.arguments(options)],
            input=prompt,
            cwd=self.home / folder,
            env=env | self.variables() | variables,
            capture_output=True,
            text=True,
            timeout=240,
        )
        assert done.returncode == 0, done.stdout + done.stderr
        return json.dumps(self.model.conversation)


class Claude(Program):
    name = "claude"

    def arguments(self, options):
        return ["--print", *options]

    def variables(self):
        return {
            "ANTHROPIC_BASE_URL": self.model.address,
            "ANTHROPIC_API_KEY": "for-the-loopback-server",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }


class Codex(Program):
    name = "codex"
    resume = ("resume", "--last")
    # Left alone, it waits one second for the tools, and then starts the turn without them.
    may_work = ("--sandbox", "workspace-write", "-c", "mcp_optional_startup_grace_ms=0")
    tool = "mcp__vaultsync.{}"
    transcripts = ".codex/sessions/**/*.jsonl"

    def edit(self, file):
        patch = f"*** Begin Patch\n*** Add File: {file}\n+x\n*** End Patch"
        return "exec_command", {"cmd": f"apply_patch <<'EOF'\n{patch}\nEOF"}

    def files(self):
        lines = [
            'model = "m"',
            'model_provider = "m"',
            "check_for_update_on_startup = false",
            "analytics.enabled = false",
            "feedback.enabled = false",
            "features = {plugins = false, apps = false}",
            "[model_providers.m]",
            'name = "m"',
            f'base_url = "{self.model.address}/v1"',
            'wire_api = "responses"',
        ]
        return {".codex/config.toml": "\n".join(lines) + "\n"}

    def arguments(self, options):
        # The flag stands in for the user's approval of our own hooks, which needs a terminal.
        return ["exec", "--skip-git-repo-check", "--dangerously-bypass-hook-trust", *options, "-"]

    def variables(self):
        return {}


class Gemini(Program):
    name = "gemini"
    resume = ("--resume", "latest")
    may_work = ("--approval-mode", "auto_edit", "--allowed-mcp-server-names", "vaultsync")
    tool = "mcp_vaultsync_{}"
    transcripts = ".gemini/tmp/*/chats/*.jsonl"

    def edit(self, file):
        return "write_file", {"file_path": file, "content": "x"}

    def files(self):
        settings = {
            "security": {"auth": {"selectedType": "gemini-api-key"}},
            "privacy": {"usageStatisticsEnabled": False},
            "telemetry": {"enabled": False},
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
        }
        return {".gemini/settings.json": f"// Mine\n{json.dumps(settings, indent=2)}\n"}

    def arguments(self, options):
        return ["--model", "gemini-2.5-flash", *options]

    def variables(self):
        return {
            "GEMINI_API_KEY": "for-the-loopback-server",
            "GOOGLE_GEMINI_BASE_URL": self.model.address,
            "GEMINI_CLI_TRUST_WORKSPACE": "true",
            "GEMINI_CLI_NO_RELAUNCH": "true",
        }


class OpenCode(Program):
    name = "opencode"
    resume = ("--continue",)
    may_work = ()
    tool = "vaultsync_{}"
    transcripts = ".local/share/opencode/opencode.db"

    def edit(self, file):
        return "write", {"filePath": str(self.home / "work" / file), "content": "x"}

    def files(self):
        provider = {"npm": "@ai-sdk/openai-compatible", "models": {"m": {}}}
        provider["options"] = {"baseURL": f"{self.model.address}/v1"}
        settings = {"$schema": "https://opencode.ai/config.json", "provider": {"p": provider}}
        settings |= {"model": "p/m", "autoupdate": False, "share": "disabled"}
        return {".config/opencode/opencode.json": json.dumps(settings, indent=2)}

    def arguments(self, options):
        return ["run", *options]

    def variables(self):
        switches = ("MODELS_FETCH", "AUTOUPDATE", "LSP_DOWNLOAD", "DEFAULT_PLUGINS")
        off = {f"OPENCODE_DISABLE_{name}": "1" for name in switches}
        # It writes to the cache folder, so that is one of its own, with links to our models.
        if not (cache := self.home / "cache").exists():
            cache.mkdir()
            for folder in Path(os.environ["XDG_CACHE_HOME"]).glob("*"):
                (cache / folder.name).symlink_to(folder)
        # It would install a package at its start.
        return off | {"npm_config_offline": "true", "XDG_CACHE_HOME": str(cache)}
