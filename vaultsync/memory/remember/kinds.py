"""Guesses what kind of thing a sentence is, by its wording. The first rule that fits wins."""

import re

KINDS = ("event", "issue", "correction", "preference", "workflow")

_TECHNICAL = (
    r"server|service|daemon|database|db|api|cron\w*|job|script|build|pipeline|deploy\w*|disk|dns"
    r"|backup|sync|git|docker|container|nginx|systemd|ssh|vpn|wi-?fi|network|router|cert\w*|token"
    r"|port|proxy|gateway|webhook|bot|app|plugin|login|auth\w*|printer|laptop|ci|tests?|cache"
    r"|queue|postgres\w*|redis|import|export|update|upgrade|install\w*|site|website|e?mail"
)
_FAULT = (
    r"fail(?:s|ed|ing|ure)?|broke|broken|crash\w*|stuck|hangs?|hung|expired|refus\w+|bugs?"
    r"|(?:is|are|was|were|went|goes|got|been|still|almost) (?:down|full|offline)|(?:down|full)\W*$"
    r"|stopped|died|unreachable|not (?:work|respond|start|load)\w*|(?:won|doesn|can|isn)['’]?t"
)
_STEP = r"(?:, then|;| then|, and|→|->)"
_SYMPTOM = (
    r"\w*error|\w+exception|traceback|segfault|timeouts?|time[sd] out|outage|out of memory"
    r"|permission denied|workaround|root cause|(?:http|returns?|returned) [45]\d\d"
)
_LIKES = r"likes?|loves?|hates?|dislikes?|enjoys?|can['’]?t stand"
_SPEAKER = r"(?:i|we|(?:the )?user)"
_STYLE = r"answers?|replies|responses?|units|english|tone|bullet\w*|format|instead of"
_PAST = (
    r"[a-z]{2,}(?<!e)ed|agreed|met|went|had|got|made|sent|paid|bought|sold|saw|took|gave|ran|wrote"
    r"|spoke|left|came|won|lost|built|found|began|told|flew|drove|ate|did|set up|brought|held|said"
    r"|sat|shut"
)
# These only look like verbs in the past.
_NOT_PAST = r"shed|sled|hundred|naked|wicked|sacred|fred|jared|alfred|ahmed|mohamm?ed"
_NOT_YET = r"is|are|be|needs?|should|could|might|maybe|will|get|an?|some"
_DID = rf"(?!(?:{_NOT_PAST})\b)(?:{_PAST})\b"
_RULES = (
    (
        "correction",
        rf"^(?:correction\b|actually\b(?! {_DID})|no,|wrong\b|that['’]?s (?:wrong|not))",
    ),
    ("issue", r"^(?:issue|bug|error|problem|incident)\s*:"),
    ("preference", r"^preference\s*:"),
    ("workflow", r"^(?:workflow|runbook|how (?:to|i|we))\b"),
    ("workflow", r"^(?:procedure|routine|steps?)(?: to\b| for\b|\s*:)"),
    ("workflow", r"^(?:daily|weekly|monthly|quarterly|morning|evening) [\w ]{1,40}: .+, "),
    ("workflow", rf"^to \w+[^:,]*(?::|,.*{_STEP})"),
    ("workflow", r"\b1[.)] .+ 2[.)] |\bfirst\b.+\bthen\b.+\bthen"),
    ("workflow", rf"^(?:every|each|whenever|before every|after every|when)\b.*[,:].*{_STEP}"),
    ("workflow", r"^(?:every|each) (?:day|week|month|quarter|morning|evening|night|\w+day)\b"),
    ("correction", r"\b(?:is|are|was|it['’]s)\b[^.]*, not\b|\bnot [^,.]{1,40}, (?:it['’]s|but)"),
    ("correction", r"\b(?:you|i) (?:got|had) .{0,30}wrong\b|\bis (?:spelled|spelt)\b"),
    ("preference", r"^(?:please )?(?:don['’]?t|do not|stop \w+ing|avoid|call me)\b"),
    ("preference", rf"^(?:please |{_SPEAKER} )?(?:always|never) (?!{_DID})"),
    ("preference", r"\b(?:prefers?|would rather|i['’]d rather|from now on)\b"),
    ("preference", rf"^(?!(?:i |we )?{_DID}).*\bfavou?rite\b"),
    ("preference", rf"^{_SPEAKER} (?:really |do not |don['’]?t )?(?:{_LIKES})\b"),
    ("preference", rf"^{_SPEAKER} wants? (?:.* )?(?:{_STYLE})\b"),
    ("preference", rf"^(?:please )?(?:keep|use|reply|answer|respond|write) (?:.* )?(?:{_STYLE})\b"),
    ("issue", rf"\b(?:{_SYMPTOM})\b"),
    ("issue", rf"^(?=.*\b(?:{_TECHNICAL})s?\b)(?=.*\b(?:{_FAULT})\b)"),
    ("event", r"\b(?:today|yesterday|tonight|last night|this (?:morning|afternoon|evening))\b"),
    ("event", r"^(?:meeting|call|lunch|dinner|coffee|interview) with\b"),
    ("event", rf"^(?:(?!(?:{_NOT_YET})\b)\S+ ){{0,4}}{_DID}"),
)
# The words that show the kind stand near the start, and the patterns are slow on long text.
_CHARACTERS_READ = 600


def guess_kind(text: str) -> str | None:
    """None if the kind is unclear, which it always is for a question."""
    if text.rstrip().endswith("?"):
        return None
    opening = text[:_CHARACTERS_READ]
    return next((kind for kind, rule in _RULES if re.search(rule, opening, re.I)), None)
