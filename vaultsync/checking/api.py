"""`Vault.check`, and the order in which `--fix` runs the fixes."""

from collections import defaultdict

from vaultsync.checking import note_fixes, rule_report
from vaultsync.checking.hand_edits import fix_hand_edit
from vaultsync.rules.change import Finding
from vaultsync.session.call import Call, Session
from vaultsync.store.files import is_note

# A note is made whole first, then readable, then put in its place, and then filled in.
_FIXES = (
    ("generated", fix_hand_edit),
    ("markers", note_fixes.fix_markers),
    ("markers", note_fixes.fix_conflict_copy),
    ("frontmatter", note_fixes.fix_frontmatter),
    ("filing", note_fixes.fix_place),
    ("filing", note_fixes.fix_sections),
    ("dated", note_fixes.fix_dates),
)


def check(
    session: Session, audience: str, *, staged: bool, everything: bool, fix: bool
) -> list[Finding]:
    with session.call(audience) as call:
        if fix:
            fix_findings(call, everything)
        return rule_report.check(
            session.repo, call.settings, call.audience, staged=staged, everything=everything
        )


def fix_findings(call: Call, everything: bool = False) -> list[Finding]:
    """Fixes what needs no judgement, each in a write of its own. Returns what it fixed."""
    session, settings, audience = call.session, call.settings, call.audience
    settings.require_known_format()
    fixer = note_fixes.Fixer(session, settings, audience)
    findings = rule_report.check(session.repo, settings, audience, everything=everything)
    all_fixed: list[Finding] = []
    for rule, fix in _FIXES:
        by_path = defaultdict(list)
        for finding in findings:
            if finding.rule == rule and is_note(finding.path):
                by_path[finding.path].append(finding)
        fixed = [finding for path in by_path for finding in fix(fixer, path, by_path[path])]
        if fixed:
            all_fixed += fixed
            findings = rule_report.check(session.repo, settings, audience, everything=everything)
    session.touched(["."])
    return all_fixed
