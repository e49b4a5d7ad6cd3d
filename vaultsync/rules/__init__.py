"""What a change to the vault must keep to. One file per rule; pure: a change in, findings out."""

from dataclasses import replace

from vaultsync.rules import (
    dated,
    filing,
    frontmatter,
    generated,
    hot_cap,
    journal,
    markers,
    nodes,
    personal,
    secrets,
    task,
)
from vaultsync.rules.change import Change, Finding

__all__ = ["Change", "Finding", "judge", "review"]

_RULES = {
    "filing": filing.judge,
    "dated": dated.judge,
    "hot-cap": hot_cap.judge,
    "secrets": secrets.judge,
    "personal": personal.judge,
    "journal": journal.judge,
    "frontmatter": frontmatter.judge,
    "markers": markers.judge,
    "generated": generated.judge,
    "nodes": nodes.judge,
    "task": task.judge,
}


def review(change: Change, *only: str) -> list[Finding]:
    """Errors and warnings, by path and line, of all rules or of those named.

    Rules judge only what a change adds, so an adopted vault is not nagged about its past.
    """
    found = [
        finding if level == "error" else replace(finding, level="warning")
        for name in only or _RULES
        if (level := change.settings.rules.level_of(name)) != "off"
        for finding in _RULES[name](change)
    ]
    return sorted(found, key=lambda finding: (finding.path, finding.line))


def judge(change: Change) -> list[Finding]:
    """The findings that refuse a change."""
    return [finding for finding in review(change) if finding.level == "error"]
