"""Finds tokens, private keys and passwords in text, and masks their values.

Every note passes through here when it is indexed. So a pattern runs only if a substring test has
found a sign of it, and no pattern goes back over more than a bounded stretch.
"""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from vaultsync.privacy.passwords import assigned, in_addresses

MASK = "(secret)"
"""Plain text to YAML and to Markdown, so a masked note parses as it did."""
NOT_A_SECRET = "#not-a-secret"

_WORD = "[A-Za-z0-9_-]"
# The kind, the signs of which one must be in the text, and the shape.
_TOKENS = (
    ("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_", r"gh[pousr]_[A-Za-z0-9]{30,}+"),
    ("GitHub token", "github_pat_", r"github_pat_[A-Za-z0-9_]{30,}+"),
    ("GitLab token", "glpat-", rf"glpat-{_WORD}{{20,}}+"),
    ("AWS access key", "AKIA ASIA", r"A[KS]IA[A-Z0-9]{16}(?![A-Za-z0-9])"),
    ("Slack token", "xox xapp-", r"(?:xox[abeprs]|xapp)-\d[A-Za-z0-9-]{15,}+"),
    (
        "API key",
        "sk-",
        rf"sk-(?:(?:ant|proj|or|svcacct|admin)-|(?=[A-Za-z0-9]{{20}})){_WORD}{{20,}}+",
    ),
    ("Stripe key", "k_live_ k_test_ whsec_", r"(?:[sr]k_(?:live|test)|whsec)_[A-Za-z0-9]{16,}+"),
    ("Google API key", "AIza", rf"AIza{_WORD}{{35,}}+"),
    ("Google token", "ya29. GOCSPX-", rf"(?:ya29\.|GOCSPX-){_WORD}{{24}}[\w.-]*+"),
    ("npm token", "npm_", r"npm_[A-Za-z0-9]{36,}+"),
    ("PyPI token", "pypi-AgE", rf"pypi-AgE{_WORD}{{40,}}+"),
    ("Hugging Face token", "hf_", r"hf_[A-Za-z0-9]{30,}+"),
    ("API key", "gsk_ xai- pplx-", r"(?:gsk_|xai-|pplx-)[A-Za-z0-9]{40,}+"),
    ("DigitalOcean token", "_v1_", r"do[por]_v1_[a-f0-9]{64,}+"),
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


@dataclass(frozen=True)
class Secret:
    """`text[start:end]` is the value, which starts on `line`. `kind` reads as a noun."""

    line: int
    kind: str
    start: int
    end: int


def find_secrets(text: str) -> list[Secret]:
    """In order, and without overlap. A line tagged #not-a-secret is passed over."""
    spans = [*_tokens(text), *_private_keys(text), *in_addresses(text), *assigned(text)]
    found: list[Secret] = []
    line, counted_to = 1, 0
    for start, end, kind in sorted(spans, key=lambda span: span[0]):
        if found and start < (last := found[-1]).end:
            found[-1] = Secret(last.line, last.kind, last.start, max(end, last.end))
            continue
        line, counted_to = line + text.count("\n", counted_to, start), start
        found.append(Secret(line, kind, start, end))
    if found and NOT_A_SECRET in text:
        cleared = {n for n, words in enumerate(text.split("\n"), 1) if NOT_A_SECRET in words}
        return [secret for secret in found if secret.line not in cleared]
    return found


def mask(text: str) -> str:
    """`text` with MASK for each secret value. Every line keeps its number."""
    return mask_spans(text, ((secret.start, secret.end) for secret in find_secrets(text)))


def mask_spans(text: str, spans: Iterable[tuple[int, int]]) -> str:
    """Spans that overlap become one MASK."""
    ends: dict[int, int] = {}
    first = last = 0
    for start, end in sorted(spans):
        first, last = (first if start < last else start), max(last, end)
        ends[first] = last
    parts, kept_from = [], 0
    for start, end in ends.items():
        parts += [text[kept_from:start], _LINE_CONTENT.sub(MASK, text[start:end])]
        kept_from = end
    return "".join([*parts, text[kept_from:]])


def _tokens(text: str) -> Iterator[tuple[int, int, str]]:
    for kind, signs, shape in _SIGNS:
        if any(map(text.__contains__, signs)):
            # Compiled on first use: the hook would spend longer on that than on judging.
            for match in re.finditer(shape, text):
                if not _FILLER.search(match[0]):
                    yield *match.span(match.lastgroup or 0), kind
    for match in _TELEGRAM.finditer(text):
        if not match["value"].islower() and not _FILLER.search(match[0]):
            yield *match.span("value"), "Telegram token"


def _private_keys(text: str) -> Iterator[tuple[int, int, str]]:
    for opening in _KEY_START.finditer(text):
        if body := _KEY_BODY.match(text, opening.end()):
            yield *body.span("value"), "private key"
