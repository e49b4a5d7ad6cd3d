"""The coding assistants that run `vaultsync hook` themselves, and what sets each one apart.

To add one, give it a row here and in install/coding_setup.py, and a reader in transcripts/.
"""

from collections.abc import Mapping
from typing import Literal, NamedTuple

Step = Literal["start", "prompt", "turn", "compact", "end"]
UNATTENDED = "VAULTSYNC_UNATTENDED"
"""A script sets this variable, so that what it says to an assistant is not taken as the owner's."""


class Hook(NamedTuple):
    """The host allows it `timeout` seconds, and it gives up by itself after `patience`."""

    step: Step
    timeout: int
    patience: float
    matcher: str = ""


class CodingHost(NamedTuple):
    """`hooks` are by the host's name for the event. `project_hooks` is the file that holds a
    project's own. The host looks for that in the folder where it starts, and as far `up` as that
    says: nowhere else, at the repository's root, or in each folder on the way there."""

    hooks: Mapping[str, Hook]
    project_hooks: str
    up: Literal["no", "root", "each"]
    start_variable: str = ""


_START, _PROMPT = Hook("start", 30, 20), Hook("prompt", 15, 8)
_TURN, _COMPACT, _END = Hook("turn", 60, 20), Hook("compact", 60, 45), Hook("end", 10, 7)
_OF_A_TURN = {"UserPromptSubmit": _PROMPT, "Stop": _TURN, "PreCompact": _COMPACT}

CODING_HOSTS = {
    "claude": CodingHost(
        {"SessionStart": _START, **_OF_A_TURN, "SessionEnd": _END},
        ".claude/settings.local.json",
        "root",
        "CLAUDE_PROJECT_DIR",
    ),
    "codex": CodingHost(
        # Codex allows no more at the end.
        {"SessionStart": _START, **_OF_A_TURN, "SessionEnd": Hook("end", 3, 2)},
        ".codex/hooks.json",
        "each",
    ),
    # What SessionStart gives is put before the first message, which a resumed session then drops.
    # PreCompress comes as "auto" before every request, so the transcript tells of those that count.
    "gemini": CodingHost(
        {
            "BeforeAgent": _PROMPT,
            "AfterAgent": _TURN,
            "PreCompress": Hook("compact", 60, 45, matcher="manual"),
            "SessionEnd": _END,
        },
        ".gemini/settings.json",
        "no",
    ),
    # It has no hooks, so our plugin sends Claude Code's events.
    "opencode": CodingHost(
        {**_OF_A_TURN, "SessionEnd": _END}, ".opencode/plugins/vaultsync.js", "each"
    ),
}
