"""Each remedy on Health works when it is followed as written."""

import ast
import html
import re
import shlex
import subprocess
import sys
from pathlib import Path

import click

import vaultsync
from vaultsync.cli import main

RUN = "---\ntype: run\nuid: r1\ntitle: Dig\nstate: running\nstarted: 2020-01-01T09:00\n---\n"


def commands_in_messages():
    for file in Path(vaultsync.__file__).parent.rglob("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            if isinstance(node, ast.Constant) and isinstance(node.value, str):
                yield from re.findall(r"`vaultsync ([a-z][\w -]*)", node.value)


def test_every_command_and_option_that_a_message_names_exists():
    for text in set(commands_in_messages()):
        command, context = main, click.Context(main)
        for word in text.split():
            if word.startswith("--"):
                known = [name for one in command.params for name in one.opts + one.secondary_opts]
                assert word in [*known, "--help"], text
            elif isinstance(command, click.Group):
                command = command.get_command(context, word)
                assert command, text


def test_following_each_command_clears_its_finding(vault_of, serve, save, git):
    memory = "".join(f"- 2020-01-{day:02}: Moved crate {day} to the loft\n" for day in range(1, 25))
    vault = vault_of({"MEMORY.md": memory}, "model: none\nhot:\n  cap: 600\n")
    save(vault.root, {f"{vault.settings.layout.runs}/Dig.md": RUN, ".silverbullet.db": "x"})
    save(vault.root, {"Guides/Tea.md": "<<<<<<< a\n- Green tea\n=======\n- Cups\n>>>>>>> b\n"})
    git(vault.root, "add", "-f", ".")
    git(vault.root, "commit", "--no-verify", "-m", "By hand")
    vault.notes.append("Guides/Shed.md", "- Rake")
    stale = (vault.root / "Guides/Shed.md").read_text()
    vault.notes.append("Guides/Shed.md", "- Spade")
    save(vault.root, {"Guides/Shed.md": stale})
    git(vault.root, "config", "user.name", "Ada")
    git(vault.root, "config", "user.email", "ada@example.org")
    app = serve(vault.root).signed_in()
    findings = re.findall(r"<li><p>(.*?)</p>", app.page("/health"), re.S)
    assert len(findings) >= 5, findings
    for finding in findings:
        commands = re.findall("<code>((?:git|vaultsync) .*?)</code>", html.unescape(finding))
        for command in (shlex.split(text) for text in commands if "--dismiss" not in text):
            python = [sys.executable, "-m"] * (command[0] == "vaultsync")
            subprocess.run([*python, *command], cwd=vault.root, check=True)
    app.form("/", "/conflicts/settle")(keep="both")
    assert "All is well" in app.page("/health"), vault.status().problems
    assert "Spade" in (vault.root / "Guides/Shed.md").read_text()
