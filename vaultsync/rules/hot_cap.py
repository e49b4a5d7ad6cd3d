"""Hot memory may not grow past its cap, and is warned about well before. It may always shrink."""

from collections.abc import Iterator

from vaultsync.rules.change import Change, Finding

WARN_FROM_PERCENT = 67


def judge(change: Change) -> Iterator[Finding]:
    hot, cap = change.settings.layout.hot, change.settings.hot.cap
    growth = {p: len(change.texts[p]) - len(change.before(p)) for p in hot if p in change.texts}
    if not growth:
        return
    size = sum(len(change.after(path)) for path in hot)
    if size * 100 < cap * WARN_FROM_PERCENT or size <= sum(len(change.before(p)) for p in hot):
        return
    path = max(growth, key=growth.__getitem__)
    line = change.texts[path].rstrip("\n").count("\n") + 1
    remedy = f"Move older lines from {', '.join(hot)} to another note, or raise hot.cap."
    if size > cap:
        cause = (
            f"Hot memory would hold {size:,} characters, {size - cap:,} over its cap of {cap:,}."
        )
        yield Finding("hot-cap", path, line, f"{cause} {remedy}")
    else:
        cause = f"Hot memory is {size * 100 // cap}% full: {size:,} of {cap:,} characters."
        yield Finding("hot-cap", path, line, f"{cause} {remedy}", "warning")
