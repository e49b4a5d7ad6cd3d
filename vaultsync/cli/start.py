"""Where the process starts. An assistant's hook is run without loading the command line."""

import gc
import os
import sys


def start() -> None:
    words = sys.argv[1:]
    root = os.environ.get("VAULTSYNC_VAULT")
    if words[:1] == ["-C"] and words[1:]:
        root, words = words[1], words[2:]
    if words[:1] == ["hook"] and not {"-h", "--help"}.intersection(words):
        _run_hook_and_exit(root, words[1:])
    # This comes first, since some libraries read their variables when they are imported.
    if os.environ.pop("VAULTSYNC_SERVICE", ""):
        _load_service_environment()
    gc.disable()
    from vaultsync.cli.root import main

    # Imports leave no garbage, so the collector need not look through them, even at the exit.
    gc.freeze()
    gc.enable()
    try:
        main()
    except SystemExit as exit:
        # Claude Code erases the prompt on exit code 2. So a hook exits 0, even after a usage
        # error in the arguments before the word `hook`.
        if not (exit.code and _is_hook_call(sys.argv[1:])):
            raise


def _run_hook_and_exit(root: str | None, arguments: list[str]) -> None:
    """The host waits for all of this process, so it does not tidy up what is about to go anyway."""
    gc.disable()
    from vaultsync.assistants.hook_runner import run_hook

    gc.freeze()
    gc.enable()
    run_hook(root, arguments)
    # The reply has been flushed.
    os._exit(0)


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
