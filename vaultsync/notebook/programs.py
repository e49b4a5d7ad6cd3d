"""What of a note an editor would run: SilverBullet's expressions, and blocks such as space-lua."""

from collections import Counter

from vaultsync.notes.inert_body import as_written, inert_body


def defused(lines: list[str]) -> list[str]:
    """Line for line. What is escaped already is not escaped twice."""
    return inert_body(as_written("\n".join(lines))).split("\n") if lines else []


def programs(lines: list[str]) -> Counter[str]:
    found: Counter[str] = Counter()
    for at, (line, safe) in enumerate(zip(lines, defused(lines), strict=True)):
        if safe.count("${") < line.count("${"):
            found["\n".join(lines[at : _end_of_expression(lines, at)])] += 1
        elif safe.count("text ") > line.count("text "):
            found["\n".join(lines[at : _end_of_block(lines, at)])] += 1
    return found


def _end_of_expression(lines: list[str], start: int) -> int:
    depth = 0
    for at in range(start, len(lines)):
        line = lines[at][lines[at].index("${") :] if at == start else lines[at]
        depth += line.count("{") - line.count("}")
        if depth <= 0:
            return at + 1
    return len(lines)


def _end_of_block(lines: list[str], start: int) -> int:
    mark = "`" if "```" in lines[start] else "~"
    fence = mark * lines[start].count(mark)
    for at in range(start + 1, len(lines)):
        if (line := lines[at].strip(" \t>")).startswith(fence) and not line.strip(mark):
            return at + 1
    return len(lines)
