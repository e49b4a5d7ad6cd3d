"""The `vaultsync` command, and the one place where errors become messages and exit codes."""

import io
import sys
from importlib import import_module
from keyword import iskeyword
from pathlib import Path

import click

from vaultsync.cli.options import example
from vaultsync.cli.output import printable
from vaultsync.errors import VaultError, os_errors_explained

# The headings of `vaultsync --help`.
_SECTIONS = {
    "Start": "init demo import status completion".split(),
    "Write": "log remember journal hot fact forget observe".split(),
    "Read": "search recall context ask entity graph history".split(),
    "Work": "task node worker draft decision room project".split(),
    "Connect": "install agent app mcp bot hook".split(),
    "Keep": "episodes sync conflict check recover run key index compact".split(),
}
COMMANDS = [name for names in _SECTIONS.values() for name in names]
# Where each command is defined, as a function of the same name.
_MODULES = {
    "board_commands": "worker draft decision".split(),
    "entity_commands": "entity graph".split(),
    "fact_commands": "fact observe".split(),
    "forget_command": ["forget"],
    "hot_commands": ["hot"],
    "node_commands": ["node"],
    "note_commands": "log remember journal history".split(),
    "privacy_commands": "episodes key".split(),
    "project_commands": ["project"],
    "room_commands": ["room"],
    "search_commands": "search recall context ask".split(),
    "service_commands": "agent app bot mcp hook".split(),
    "setup_commands": "init demo import install".split(),
    "shell_completion": ["completion"],
    "task_commands": ["task"],
    "upkeep_commands": "status index compact run sync conflict check recover".split(),
}


class _LazyGroup(click.Group):
    """Imports only the module of the command that is run."""

    def list_commands(self, ctx: click.Context) -> list[str]:
        return COMMANDS

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        for module, names in _MODULES.items():
            if cmd_name in names:
                function = cmd_name + "_" * iskeyword(cmd_name)
                command: click.Command = getattr(import_module(f"vaultsync.cli.{module}"), function)
                return command
        return None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        width = max(map(len, COMMANDS))
        for title, names in _SECTIONS.items():
            rows = [
                (name.ljust(width), command.get_short_help_str(200))
                for name in names
                if (command := self.get_command(ctx, name))
            ]
            with formatter.section(title):
                formatter.write_dl(rows)

    def invoke(self, ctx: click.Context) -> object:
        try:
            with os_errors_explained():
                try:
                    return super().invoke(ctx)
                except BrokenPipeError:
                    # The reader, such as `head`, has all that it wants.
                    sys.stdout = io.StringIO()
                    return None
        except VaultError as error:
            raise click.ClickException(printable(str(error))) from error


@click.group(
    name="vaultsync", cls=_LazyGroup, context_settings={"help_option_names": ["-h", "--help"]}
)
@click.option(
    "-C",
    "vault",
    metavar="VAULT",
    envvar="VAULTSYNC_VAULT",
    type=click.Path(path_type=Path, readable=False),
    help="The vault. Default: VAULTSYNC_VAULT, else the vault around this folder.",
)
@click.version_option(package_name="vaultsync")
@click.pass_context
@example(
    "vaultsync init ~/notes",
    'vaultsync -C ~/notes log "Deployed Atlas to production"',
    'vaultsync -C ~/notes recall "when did Atlas go live?"',
)
def main(ctx: click.Context, vault: Path | None) -> None:
    """Long-term memory for AI assistants, kept as a git repository of Markdown."""
    ctx.obj = vault
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
