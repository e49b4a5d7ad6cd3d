"""What a change to the vault must keep to. One file per rule; pure: a change in, findings out."""

from vaultsync.rules import frontmatter, hot_cap
from vaultsync.rules.change import Change, Finding

_RULES = (frontmatter.judge, hot_cap.judge)


def judge(change: Change) -> list[Finding]:
    """Rules judge only what a change adds, so an adopted vault is not nagged about its past."""
    return [finding for rule in _RULES for finding in rule(change)]
