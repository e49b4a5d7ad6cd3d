"""Where the process starts. An assistant's hook is run without loading the command line."""

import os
import sys

_HOSTS = ("claude", "hermes", "openclaw")


def start() -> None:
    words = sys.argv[1:]
    root = os.environ.get("VAULTSYNC_VAULT")
    if words[:1] == ["-C"] and words[1:]:
        root, words = words[1], words[2:]
    if words[:1] == ["hook"] and not {"-h", "--help"}.intersection(words):
        from vaultsync.assistants.hook_runner import run_hook

        run_hook(root, words[1:])
        return
    from vaultsync.cli.root import is_command, main

    try:
        main()
    except SystemExit as exit:
        # Exit code 2 would erase a prompt, even if the fault lies before the word `hook`.
        words = sys.argv[1:]
        at = next((n for n, it in enumerate(words) if is_command(it)), len(words))
        is_hook = words[at : at + 1] == ["hook"] and set(words[at:]).intersection(_HOSTS)
        if not (exit.code and is_hook):
            raise
