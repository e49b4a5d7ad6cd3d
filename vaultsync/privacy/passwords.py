"""Secrets with no shape of their own, known only by what stands before them.

`password: hunter2` holds one and `Password: ask Maya` does not, so the value has to convince too.
"""

import re
from collections.abc import Iterator

_SIGNS = ("passw", "passphrase", "passcode", "pwd", "_pass", "secret", "token", "key")
_NAME = re.compile(
    r"(?P<password>(?<![a-z0-9])pwd|(?<!1)pass(?:word|wd|phrase|code)|_pass)"
    r"|secret(?:[ _-]?key)?|(?<!page[ _])(?<!page)(?<!sync[ _])(?<!sync)token"
    r"|(?:api|access|private|auth|encryption|signing|master|account)[ _-]?key",
    re.I,
)
_ASSIGNS = re.compile(
    r"""[*`"']{0,3}[ \t]{0,20}"""
    r"(?:(?P<sign>:[:=]?|=>?)(?:\*\*(?= ))?|(?:for [\w .-]{1,40}?(?::| is))|is(?: now)?:?(?= )|\|)"
    r"[ \t]{0,40}"
)
_QUOTED = re.compile(r"""(?:"([^"\n]{1,4000}+)"|'([^'\n]{1,4000}+)'|`([^`\n]{1,4000}+)`)""")
# A privacy tag is never part of a value: masking it would publish its line.
_BARE = re.compile(r"(?:(?!#<?private)[^\s`])++", re.I)
_IN_QUERY = re.compile(r"""[^\s&#"'`<>()\[\]]++""")
_QUERY_NAME = re.compile(r"[?&][\w-]*$")
_ENDS_LINE = re.compile(r"[ \t\r]*+(?:$|#)", re.M)
_IN_ADDRESS = re.compile(r"://[^\s:/@]{0,200}+:([^\s/]{1,300})@(?=[\w\[])")
PLACEHOLDER = re.compile(
    r"^(?:[<\[{(~/\\]|\$[{(]|\$\w{1,8}\$|%[(\w]+[%)]|\.{1,2}/|\w+://|\d{4}-\d\d-\d\d|#[a-z/-]+$)"
    r"|^(?-i:\$?[A-Z]+(?:_[A-Z0-9]+)+|\$[A-Za-z_]+)$|^[a-z_]+(?:\.[a-z_]+)+$|^[\w.]+[(\[]"
    r"|^\W*$|xxx|\*\*\*|\.\.\.|…|example|placeholder|redacted|change[_ -]?(?:me|it|this)"
    r"|^your|your[_-]|[_ -]here$"
    r"|^(?:my|the|a|some)?[_ -]?(?:pass(?:word|wd|phrase)?|pwd?|secret|token)$"
    r"|^(?:1password|keepass\w*|lastpass|bitwarden)|^\d+[+-]?(?:-?(?:char|digit|bit|day)\w*|\+)$",
    re.I,
)
# What people write after "Password:" when they are not giving one.
REMARKS = frozenset(
    """
    none null true false string text optional unknown same default empty blank reset forgot
    forgotten lost todo later above below ditto again weak strong hidden private usual keychain
    vault manager wallet safe sent done never always value boolean number mandatory invalid wrong
    incorrect correct secure unset
    """.split()
)
_WORDS = re.compile(r"[^\W\d_]+(?:[ '’/_-][^\W\d_]+)*")
_INFLECTED = re.compile(r"[^\W\d_]{2,}(?:ed|ing|ly)")

_Span = tuple[int, int, str]


def in_addresses(text: str) -> Iterator[_Span]:
    for match in _IN_ADDRESS.finditer(text):
        if not PLACEHOLDER.search(match[1]):
            yield *match.span(1), "password in an address"


def assigned(text: str) -> Iterator[_Span]:
    read_to = 0
    for name in _names(text):
        if name.start() < read_to or not (link := _ASSIGNS.match(text, name.end())):
            continue
        if quoted := _QUOTED.match(text, link.end()):
            start, end = quoted.span(quoted.lastindex or 0)
        else:
            in_query = _QUERY_NAME.search(text, max(name.start() - 30, 0), name.start())
            if not (bare := (_IN_QUERY if in_query else _BARE).match(text, link.end())):
                continue
            start, end = bare.start(), bare.start() + len(bare[0].rstrip(".,;:)]}\"'"))
        value = text[start:end]
        # A long value is read once, however many names it seems to hold.
        read_to = end if len(value) > 200 else 0
        if PLACEHOLDER.search(value[:200]):
            continue
        if name["password"]:
            stands_alone = bool(link["sign"] and (quoted or _ENDS_LINE.match(text, end)))
            if _is_password(value, stands_alone):
                yield start, end, "password"
        elif _is_key(value):
            yield start, end, "key or token"


def _names(text: str) -> Iterator[re.Match[str]]:
    """A pattern that ignores case is slow, so it is tried only on lines that have a sign."""
    # Only this letter changes its length in lower case.
    lowered = text.replace("İ", "i").lower()
    lines: set[tuple[int, int]] = set()
    for sign in _SIGNS:
        end = 0
        while (at := lowered.find(sign, end)) >= 0:
            end = lowered.find("\n", at) + 1 or len(text)
            lines.add((lowered.rfind("\n", 0, at) + 1, end))
    for start, end in sorted(lines):
        yield from _NAME.finditer(text, start, end)


def _is_password(value: str, stands_alone: bool) -> bool:
    """Plain words, or plain digits, count only if nothing follows them on the line."""
    if len(value) < 4 or value.lower() in REMARKS or _INFLECTED.fullmatch(value):
        return False
    if value.isdigit():
        return stands_alone or len(value) >= 6
    if _WORDS.fullmatch(value.strip("*_!?")) or not value.isascii():
        return stands_alone and len(value) >= 6 and any(c.isascii() for c in value)
    return stands_alone or len(value) >= 6


def _is_key(value: str) -> bool:
    """Long, and made by a machine: its characters keep changing between kinds."""
    if len(value) < 12 or " " in value or not value.isascii():
        return False
    runs = re.findall(r"\d+|[A-Z]?[a-z]+|[A-Z]+", value[:200])
    has_digit = any(run.isdigit() for run in runs)
    return len(runs) >= 4 and sum(map(len, runs)) / len(runs) < (6 if has_digit else 3.2)
