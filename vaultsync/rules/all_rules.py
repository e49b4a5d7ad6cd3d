"""The table of rules, and the function that runs them over a change."""

from dataclasses import replace

from vaultsync.rules import dated, filing, note_rules, privacy_rules
from vaultsync.rules.change import Change, Finding

_RULES = {
    "filing": filing.filing_rule,
    "dated": dated.dated_rule,
    "hot-cap": note_rules.hot_cap_rule,
    "secrets": privacy_rules.secrets_rule,
    "personal": privacy_rules.personal_rule,
    "journal": privacy_rules.journal_rule,
    "frontmatter": note_rules.frontmatter_rule,
    "markers": note_rules.markers_rule,
    "generated": note_rules.generated_rule,
    "nodes": note_rules.nodes_rule,
    "task": note_rules.task_rule,
}


def review(change: Change, *only: str) -> list[Finding]:
    """Runs all rules, or those named. Returns errors and warnings, sorted by path and line.

    Rules judge only what a change adds, so an adopted vault is not nagged about its past.
    """
    findings = [
        finding if level == "error" else replace(finding, level="warning")
        for name in only or _RULES
        if (level := change.settings.rules.level_of(name)) != "off"
        for finding in _RULES[name](change)
    ]
    return sorted(findings, key=lambda finding: (finding.path, finding.line))


def errors_in(change: Change, *only: str) -> list[Finding]:
    """Returns the findings that refuse a change."""
    return [finding for finding in review(change, *only) if finding.level == "error"]
