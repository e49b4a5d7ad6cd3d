"""Finds tokens, private keys and passwords in text, and masks their values.

A token is known by its shape, and a password by what stands before it. `password: hunter2` holds
one and `Password: ask Maya` does not, so the value has to convince too.

Every note passes through here when it is indexed. So a pattern runs only if a substring test has
found a sign of it, and no pattern goes back over more than a bounded stretch.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import partial

from vaultsync.privacy.scanner_rules import is_machine_made, scanned_tokens

MASK = "(secret)"
"""Plain text to YAML and to Markdown, so a masked note parses as it did."""
NOT_A_SECRET = "#not-a-secret"

_WORD = "[A-Za-z0-9_-]"
# Tokens that the scanner's rules lack, or know only at one exact length or in one version.
# The kind, the signs of which one must be in the text, and the shape.
_TOKENS = (
    ("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", r"gh[pousr]_[A-Za-z0-9]{30,}+"),
    ("GitHub token", "github_pat_", r"github_pat_[A-Za-z0-9_]{30,}+"),
    ("AWS access key", "AKIA ASIA", r"A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("Slack token", "xox xapp-", r"(?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{15,}+"),
    (
        "API key",
        "sk-",
        rf"sk-(?:(?:ant|proj|or|svcacct|admin)-|(?=[A-Za-z0-9]{{20}})){_WORD}{{20,}}+",
    ),
    ("Stripe key", "whsec_", r"whsec_[A-Za-z0-9]{16,}+"),
    ("Google token", "ya29. GOCSPX-", rf"(?:ya29\.|GOCSPX-){_WORD}{{24}}[\w.-]*+"),
    ("PyPI token", "pypi-AgE", rf"pypi-AgE{_WORD}{{40,}}+"),
    ("Hugging Face token", "hf_", r"hf_[A-Za-z0-9]{30,}+"),
    ("API key", "gsk_ xai- pplx-", r"(?:gsk_|xai-|pplx-)[A-Za-z0-9]{40,}+"),
    ("SendGrid key", "SG.", rf"SG\.{_WORD}{{22}}\.{_WORD}{{40,}}+"),
    ("Tailscale key", "tskey-", r"tskey-[a-z]{3,8}-[A-Za-z0-9]{8,30}-[A-Za-z0-9]{20,}+"),
    ("age key", "AGE-SECRET-KEY-1", r"AGE-SECRET-KEY-1[A-Z0-9]{50,}+"),
    ("JSON web token", ".eyJ", rf"(?<![_-])eyJ{_WORD}{{8,}}+\.eyJ{_WORD}{{8,}}+\.{_WORD}{{16,}}+"),
    ("webhook address", "hooks.slack.com", r"hooks\.slack\.com/services/(?P<value>[\w/]{30,}+)"),
    ("webhook address", "/api/webhooks/", rf"api/webhooks/\d{{15,22}}/(?P<value>{_WORD}{{50,}}+)"),
    ("calendar address", "/private-", r"private-(?P<value>[a-f0-9]{24,64}+)/(?:basic|full)"),
    (
        "bearer token",
        "Bearer bearer",
        r"[Bb]earer (?=[\w.~+/-]{0,40}\d)(?P<value>[\w.~+/-]{20,}+=*+)",
    ),
    ("password", "Basic", r"Authorization: Basic (?P<value>[A-Za-z0-9+/]{12,}+=*+)"),
)
_SIGNS = [(kind, signs.split(), f"(?<![A-Za-z0-9]){shape}") for kind, signs, shape in _TOKENS]
_TELEGRAM = re.compile(rf":(?<=\d{{8}}:)(?P<value>{_WORD}{{35}})(?!{_WORD})")
_FILLER = re.compile(r"x{6}|0{12}|your[_-]", re.I)
_KEY_START = re.compile(r"-----BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----")
# A key may be quoted, indented, run into one line, or written with \n inside JSON.
_GAP = r"(?:[\s>]|\\[nr])*+"
_KEY_BODY = re.compile(
    rf"(?:{_GAP}(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{{0,100}}+){{0,4}}+{_GAP}"
    rf"(?P<value>[A-Za-z0-9+/=]{{16,}}+(?:{_GAP}[A-Za-z0-9+/=]{{16,}}+)*+"
    rf"(?:(?:{_GAP}[A-Za-z0-9+/=]++){{1,2}}(?={_GAP}-----END))?)"
)
_LINE_CONTENT = re.compile(r"[^\s>][^\r\n]*")

_NAME_SIGNS = ("passw", "passphrase", "passcode", "pwd", "_pass", "secret", "token", "key")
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
"""The start, the end and the kind of a secret."""


@dataclass(frozen=True)
class Secret:
    """`text[start:end]` is the value, which starts on `line`. `kind` reads as a noun."""

    line: int
    kind: str
    start: int
    end: int


def find_secrets(text: str) -> list[Secret]:
    """Returns them in order, and without overlap. A line tagged #not-a-secret is passed over."""
    spans = [
        *_tokens(text),
        *_private_keys(text),
        *_passwords_in_urls(text),
        *_assigned_values(text),
    ]
    secrets: list[Secret] = []
    line, counted_to = 1, 0
    for start, end, kind in sorted(spans, key=lambda span: span[0]):
        if secrets and start < (last := secrets[-1]).end:
            secrets[-1] = Secret(last.line, last.kind, last.start, max(end, last.end))
            continue
        line, counted_to = line + text.count("\n", counted_to, start), start
        secrets.append(Secret(line, kind, start, end))
    if secrets and NOT_A_SECRET in text:
        cleared = {n for n, words in enumerate(text.split("\n"), 1) if NOT_A_SECRET in words}
        return [secret for secret in secrets if secret.line not in cleared]
    return secrets


def mask(text: str) -> str:
    """`text` with MASK for each secret value. Every line keeps its number."""
    return mask_spans(text, ((secret.start, secret.end) for secret in find_secrets(text)))


def mask_spans(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """Puts MASK in the place of each span, on each of its lines."""
    return replace_spans(text, spans, partial(_LINE_CONTENT.sub, MASK))


def replace_spans(text: str, spans: Iterable[tuple[int, int]], new: Callable[[str], str]) -> str:
    """Spans that overlap become one."""
    ends: dict[int, int] = {}
    first = last = 0
    for start, end in sorted(spans):
        first, last = (first if start < last else start), max(last, end)
        ends[first] = last
    parts, kept_from = [], 0
    for start, end in ends.items():
        parts += [text[kept_from:start], new(text[start:end])]
        kept_from = end
    return "".join([*parts, text[kept_from:]])


def _tokens(text: str) -> Iterator[_Span]:
    for kind, signs, shape in _SIGNS:
        if any(map(text.__contains__, signs)):
            # Each is compiled on first use. To compile all would slow down the git hook.
            for match in re.finditer(shape, text):
                if not _FILLER.search(match[0]):
                    yield *match.span(match.lastgroup or 0), kind
    for match in _TELEGRAM.finditer(text):
        if not match["value"].islower() and not _FILLER.search(match[0]):
            yield *match.span("value"), "Telegram token"
    for start, end, kind in scanned_tokens(text):
        if not _FILLER.search(text, start, end):
            yield start, end, kind


def _private_keys(text: str) -> Iterator[_Span]:
    for opening in _KEY_START.finditer(text):
        if body := _KEY_BODY.match(text, opening.end()):
            yield *body.span("value"), "private key"


def _passwords_in_urls(text: str) -> Iterator[_Span]:
    for match in _IN_ADDRESS.finditer(text):
        if not PLACEHOLDER.search(match[1]):
            yield *match.span(1), "password in an address"


def _assigned_values(text: str) -> Iterator[_Span]:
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
        elif is_machine_made(value):
            yield start, end, "key or token"


def _names(text: str) -> Iterator[re.Match[str]]:
    """A pattern that ignores case is slow, so it is tried only on lines that have a sign."""
    # Only this letter changes its length in lower case.
    lowered = text.replace("İ", "i").lower()
    lines: set[tuple[int, int]] = set()
    for sign in _NAME_SIGNS:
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
    if not value.isdigit() and (_WORDS.fullmatch(value.strip("*_!?")) or not value.isascii()):
        return stands_alone and len(value) >= 6 and any(c.isascii() for c in value)
    return stands_alone or len(value) >= 6
