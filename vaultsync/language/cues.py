"""Patterns that show what an English sentence asks for, or what kind of thing it states."""

import re

from vaultsync.clock import MONTHS, WEEKDAYS

# "March" and "May" are verbs too.
_NAMES = "|".join(name for name in (*WEEKDAYS, *MONTHS) if name not in ("march", "may"))
TELLS_TIME = re.compile(
    r"\b(?:yesterday|today|tonight|tomorrow|ago|recently|lately|weekend|(?:19|20)\d\d"
    r"|(?:last|next|this) (?:night|week|month|year"
    r"|summer|winter|spring|fall|autumn|morning|mon|tues?|wed|thurs?|fri|sat|sun)"
    rf"|days|weeks|months|years|{_NAMES})\b",
    re.I,
)
ASKS_TIME = re.compile(
    r"^\W*when\b|\bwhen (?:did|was|is|will|does|do|are|were)\b|\bhow long\b"
    r"|\b(?:what|which) (?:day|date|week|month|year|time)\b"
    r"|\bhow many (?:days|weeks|months|years)\b",
    re.I,
)
ASKS_NAME = re.compile(r"\b(?:where|who|which|names?|called)\b", re.I)
ASKS_NUMBER = re.compile(r"\bhow (?:many|much|long|old|often)\b", re.I)
# A name shows as a capital in the middle of a sentence, or as a title in quotes.
TELLS_NAME = re.compile(r'[a-z,] [A-Z][a-z]|["“]')
TELLS_NUMBER = re.compile(
    r"\d|\b(?:two|three|four|five|six|seven|eight|nine|ten|twice|few|couple)\b", re.I
)
ASKS_THE_PAST = re.compile(
    r"\b(?:did|was|were|had|used to|before|first|originally|previous(?:ly)?|former(?:ly)?|old)\b",
    re.I,
)
TELLS_CHANGE = re.compile(
    r"\b(?:now|new|instead|no longer|any ?more|as of|from (?:today|this|next)|went (?:up|down)"
    r"|(?:mov|chang|switch|replac|renam|updat|correct|reschedul|postpon|delay|cancell?|migrat"
    r"|rais|increas|lower|reduc|dropp|upgrad|stopp)ed)\b|->|→",
    re.I,
)
# A liking, a limit or a rule holds for good, and bears on plans.
TELLS_HABIT = re.compile(
    r"\b(?:always|never|only|cannot|can['’]t|must|avoids?|prefers?|(?:dis)?likes?|loves?|hates?"
    r"|favou?rite|afraid|scared|allerg\w+|intoleran\w+|does(?: not|n['’]t)|do(?: not|n['’]t))\b",
    re.I,
)
TELLS_PLAN = re.compile(
    r"^\W*(?:(?:i|we)(?:['’]m|['’]re| am| are) )?(?!\w*thing\b)\w{2,}ing\b"
    r"|\b(?:i|we)(?:['’]ll| will| might| should| (?:want|need|plan|have) to)\b|\blet['’]s\b",
    re.I,
)
FIRST_PERSON = re.compile(r"\b(?:i|my|me|we|our)\b", re.I)
WANTS_TO_KNOW = re.compile(
    r"\b(?:wh(?:at|o|ere|en|ich|y)s?|how|remind|remember|recall|about|find|look up|check)\b"
    r"|(?:^|[,.!] )\W*(?:did|do|does|is|are|was|were|has|have|had|am|any)\b(?! (?:you|it|that)\b)"
    r"|\b(?:can|should|will) (?:i|we)\b|[？吗哪什]",
    re.I,
)
