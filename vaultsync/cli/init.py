from pathlib import Path

import click

from vaultsync.cli.options import actor, json_option
from vaultsync.cli.output import print_json, say
from vaultsync.cli.progress_bar import ProgressBar
from vaultsync.cli.status import print_contents, print_problems

_DONE = {
    "created": "Started a new vault in {}.",
    "adopted": "Adopted {}. No note was changed; the settings are in vaultsync.yaml.",
    "existing": "{} is a vault already.",
}


@click.command()
@click.argument("path", required=False, type=click.Path(path_type=Path, readable=False))
@json_option
@click.pass_obj
def init(vault_path: Path | None, path: Path | None, as_json: bool) -> None:
    """Start a vault, or adopt a folder of notes.

    An empty or missing folder is filled from the starter. A folder or repository with notes
    gets vaultsync.yaml and nothing else. PATH defaults to -C, then to this folder.

    \b
    Example:
      vaultsync init ~/notes
    """
    from vaultsync.vault import Vault

    with Vault.init(path or vault_path or ".", actor=actor(), progress=ProgressBar()) as vault:
        status = vault.index()
    if as_json:
        print_json({"origin": vault.origin, **vars(status)})
    else:
        say(_DONE[vault.origin].format(vault.root))
        print_contents(status)
        if status.episodes:
            say(status.episodes.summary)
        print_problems(status)
