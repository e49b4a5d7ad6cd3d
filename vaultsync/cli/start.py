"""Where the process starts. An assistant's hook is run without loading the command line."""

import os
import sys


def start() -> None:
    words = sys.argv[1:]
    root = os.environ.get("VAULTSYNC_VAULT")
    if words[:1] == ["-C"] and words[1:]:
        root, words = words[1], words[2:]
    if words[:1] == ["hook"] and not {"-h", "--help"}.intersection(words):
        from vaultsync.assistants.hook_runner import run_hook

        run_hook(root, words[1:])
        return
    # This comes first, since some libraries read their variables when they are imported.
    if os.environ.pop("VAULTSYNC_SERVICE", ""):
        _load_service_environment()
    from vaultsync.cli.root import main

    try:
        main()
    except SystemExit as exit:
        # Claude Code erases the prompt on exit code 2. So a hook exits 0, even after a usage
        # error in the arguments before the word `hook`.
        if not (exit.code and _is_hook_call(sys.argv[1:])):
            raise


def _load_service_environment() -> None:
    from vaultsync.errors import VaultError
    from vaultsync.settings.credentials import load_secrets_file

    try:
        load_secrets_file()
    # What needs no secret can still run.
    except VaultError as error:
        print(error, file=sys.stderr)


def _is_hook_call(words: list[str]) -> bool:
    from vaultsync.assistants.hook_runner import HOSTS
    from vaultsync.cli.root import COMMANDS

    at = next((at for at, word in enumerate(words) if word in COMMANDS), len(words))
    return words[at : at + 1] == ["hook"] and any(host in words[at:] for host in HOSTS)
