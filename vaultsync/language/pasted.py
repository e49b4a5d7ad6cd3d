"""Takes out of a message what its sender did not write: quotes, code, logs, mail, recalled text."""

import re
import unicodedata

GAP = "…"
"""Stands for a quotation, so that the sentence around it does not read as complete."""

_PLAIN = str.maketrans("‘’ʼ´“”„«»\u00a0\r\u2028", '\'\'\'\'""""" \n\n', "\ufeff\u200b\0")
_ELEMENTS = "memory|[a-z_-]{0,20}(?:context|document|quote|reminder|file|text|email|pre|code|html)"
_BLOCK = re.compile(
    rf"<({_ELEMENTS})\b[^<>\n]{{0,200}}>.*?(?:</\1>|\Z)|(```|~~~|\"\"\").*?(?:\2|\Z)", re.S | re.I
)
_QUOTATION = re.compile(
    r"\"[^\"]{1,3000}+\"|(?<![\w\"])\"[^\"]*+\Z|`[^`\n]{1,300}+`|"
    r"(?<![\w'])'(?=[^\W\d])(?:[^'\n]|'(?=\w)){1,400}+'"
)
_SPEAKS = re.compile(r"\b(?:i|im|my|we|our|is|are|always|never)\b|\n", re.I)
_RECALLED = re.compile(
    r"\((?:fact \w+|[^()]{1,200}\.md(?::\d+)?(?:, [^()]{1,30})?)\)\W{0,3}$|\[id:: ?\w+\]|"
    r"^- .*\([^()]{1,200}\.(?:pdf, page |(?:markdown|docx|html?|txt):)\d+\)$|"
    r"\[id: \w+\]|"
    r"^[-*] \d{4}-\d\d-\d\d\b"
)
_MACHINE = re.compile(
    r"^(?:>|\||\$ |#{1,6} |#!|//|/\*|--\s|[{}<]|@@|\+\+\+|\[?\d{4}-\d\d-\d\d[ T]\d|"
    r"\[?\d\d?:\d\d[:\]]|"
    r"\[\d\d?/\d|\d\d?/\d\d?/\d{2,4},? \d|\[?(?:ERROR|WARN|WARNING|INFO|DEBUG|FATAL)\b|Traceback|"
    r"File \"|[\w.]*(?:Error|Exception):|(?:error|fatal|warning):|(?:def|class) \w+[(:]|"
    r"(?:const|let|var) \w+ =|[\w.\[\]]+ ?[:+]?= |[\w.]+\()|[{}]$|\);$"
)
_LETTER = re.compile(
    r"^(?:-{2,} ?(?:forwarded|original)|begin forwarded|(?:fwd?|subject|from|sent|cc):|"
    r"dear \w|to whom it|on .{5,120} wrote:)",
    re.I,
)
_SIGN_OFF = re.compile(
    r"^(?:(?:kind|best|warm) (?:regards|wishes)|regards|sincerely|yours \w+),?$", re.I
)
_SPEAKER = re.compile(r"^(?:\[[^\]]{1,30}\] ?)?([^\W\d][\w.]{0,20}(?: [A-Z]\w{1,20})?): (?=\S)")
_LABELS = re.compile(
    r"(?:note|fyi|btw|ps|p\.s\.|update|correction|context|background|remember|reminder|also|edit|"
    r"important|rule|fact|me|actually|again|news|info|setup|nb|ok|okay|question|preference)$",
    re.I,
)
_REWORK = (
    r"translat\w+|proof-?read|summari[sz]e|rephrase|reword|rewrite|paraphrase|transcribe|tl;?dr"
)
# These show that the text after a colon is something to work on, and not the sender's own.
_HANDLING = re.compile(
    rf"\b(?:{_REWORK}|correct|fix|edit|improve|polish|shorten|check|review|classify|analy[sz]e|"
    r"write|draft|reply|respond|send|post|tweet|say|says|said|wrote|writes|sent|texted|reads|read|"
    r"repeat|complete|continue|finish|rate|parse|extract|convert|explain|mean|make this|tell \w+|"
    r"examples?|sample|quote|lyrics|poem|story|essay|article|sentences?|paragraph|excerpt|template|"
    r"transcript|prompt|riddle|joke|puzzle|problem|homework|exercise|bio|caption|dialogue|output|"
    r"pasted?|copied|forwarded|got this|found this|saw this|look at this|thoughts on|think of|"
    r"(?:this|the|an?|his|her|their|'s) (?:e-?mail|message|text|letter|comment|note|dm|ad)|"
    r"from (?:my|the|an?|reddit|twitter|(?-i:[A-Z])\w+)|(?:in|into|to) (?:english|french|german|"
    r"spanish|italian|portuguese|japanese|chinese))\b",
    re.I,
)
_ABOUT_OWNER = re.compile(
    r"\b(?:about (?:me|myself|us)|always|never|when(?:ever)? you|now on)\b", re.I
)
_POINTS_AT_TEXT = re.compile(
    rf"\b(?:{_REWORK}|(?:fix|check|correct) (?:the|my) (?:grammar|spelling)(?: in| of)?)"
    r"(?: (?:this|these|that|it|the (?:following|above|text)|below|please|pls|(?:in)?to \w+)\b|"
    r"\W*$)",
    re.I,
)
_COLON = re.compile(r":(?=\s|$)")
_LONGEST_LINE = 2000
"""Nobody types a longer paragraph into a chat."""


def own_words(message: str) -> str:
    """Drops pasted, quoted and recalled text, and makes quotes and line ends plain."""
    text = unicodedata.normalize("NFC", message.replace("\r\n", "\n")).translate(_PLAIN)
    if (end := text.find("</memory>")) >= 0 and "<memory>" not in text[:end]:
        text = text[end + len("</memory>") :]
    text = _QUOTATION.sub(_unquoted, _BLOCK.sub(f"\n{GAP}\n", text))
    lines = _typed_lines(text.split("\n"))
    return "\n".join(line for line in _before_paste(lines) if line != GAP).strip()


def _unquoted(match: re.Match[str]) -> str:
    """A name in quotes is the owner's own word. A sentence is somebody's speech."""
    return GAP if match[0].count(" ") > 3 or _SPEAKS.search(match[0]) else match[0]


def _typed_lines(lines: list[str]) -> list[str]:
    """Drops recalled lines and letters, and puts a gap for code, logs and others' speech."""
    kept: list[str] = []
    recalling = False
    for raw in lines:
        line = raw.strip()
        is_item = line.startswith(("- ", "* "))
        if (start := line.lower().find("from memory (")) >= 0:
            recalling = True
            kept.append(line[:start].rstrip())
        elif recalling and (is_item or line.endswith(":")):
            continue
        elif _LETTER.match(line):
            break
        elif _SIGN_OFF.match(line):
            return []
        elif line:
            recalling = False
            is_code = raw.startswith(("    ", "\t")) and not is_item and bool(kept)
            is_pasted = is_code or len(line) > _LONGEST_LINE or _is_pasted(line)
            kept.append(GAP if is_pasted else " ".join(line.split()))
    return kept


def _is_pasted(line: str) -> bool:
    if _MACHINE.search(line) or _RECALLED.search(line):
        return True
    speaker = _SPEAKER.match(line)
    return bool(
        speaker
        and not _LABELS.search(speaker[1])
        and not _HANDLING.search(speaker[1])
        and re.search(r"\b(?:i|im|my|we|our|you|your)\b", line[speaker.end() :], re.I)
    )


def _before_paste(lines: list[str]) -> list[str]:
    """What follows "translate this:" has no end mark, so all of it counts as pasted."""
    lines = list(filter(None, lines))
    for at, line in enumerate(lines):
        if not (cut := _introduction_end(line)):
            continue
        rest = line[cut:].strip(" .?!:") or "".join(lines[at + 1 : at + 2])
        if rest.startswith(GAP):
            continue
        if not rest and _POINTS_AT_TEXT.search(line) and GAP not in lines[:at]:
            # Nothing follows, so the text to work on came first.
            return [re.split(r"(?<=[.!?]) ", line)[-1]]
        return [*lines[:at], line[:cut]]
    return lines


def _introduction_end(line: str) -> int:
    """Returns where words such as "translate this:" end, or 0 if the line has none."""
    start = 0
    for colon in _COLON.finditer(line):
        lead = re.split(r"[.!?] ", line[start : colon.start()])[-1]
        if _HANDLING.search(lead) and not _ABOUT_OWNER.search(lead):
            return colon.end()
        start = colon.end()
    pointer = _POINTS_AT_TEXT.search(line)
    return pointer.end() if pointer and not _ABOUT_OWNER.search(line[: pointer.start()]) else 0
