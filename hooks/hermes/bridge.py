"""Hands one event to `vaultsync hook hermes`. A failure is an answer, and never an exception."""

import json
import logging
import os
import subprocess
from pathlib import Path
from typing import Any

_log = logging.getLogger(__name__)
# These describe Hermes's interpreter, and would lead vaultsync's astray.
_NOT_PASSED_ON = ("PYTHONHOME", "PYTHONPATH")


def send(home: Path, event: dict[str, Any], seconds: float) -> dict[str, Any]:
    try:
        answer = _run(home, event, seconds)
    except subprocess.TimeoutExpired:
        answer = {"error": f"No answer in {seconds} seconds. Is `vaultsync agent` running?"}
    except (OSError, ValueError, LookupError, TypeError) as error:
        answer = {"error": f"Could not run vaultsync ({error}). Run `vaultsync install hermes`."}
    if "error" in answer and event["event"] != "tool":
        _log.warning("vaultsync %s: %s", event["event"], answer["error"])
    return answer


def _run(home: Path, event: dict[str, Any], seconds: float) -> dict[str, Any]:
    # One gateway may serve several profiles, with this module loaded from just one of them.
    installed = json.loads((home / "plugins" / "vaultsync" / "installed.json").read_bytes())
    done = subprocess.run(
        installed["command"],
        input=json.dumps(event).encode(),
        capture_output=True,
        timeout=seconds,
        env={name: value for name, value in os.environ.items() if name not in _NOT_PASSED_ON},
        # Neither Ctrl-C nor the end of Hermes cuts the saving of a turn short.
        start_new_session=True,
        check=False,
    )
    if done.returncode:
        last_words = done.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise OSError(last_words or f"exit {done.returncode}")
    answer = json.loads(done.stdout)
    if not isinstance(answer, dict):
        raise ValueError("its answer is no JSON object")
    return answer
