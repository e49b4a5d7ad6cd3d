"""Hot memory may not grow past its cap. Shrinking is always allowed."""

from collections.abc import Iterator

from vaultsync.rules.change import Change, Finding


def judge(change: Change) -> Iterator[Finding]:
    hot, cap = change.settings.layout.hot, change.settings.hot.cap
    changed = [path for path in hot if path in change.texts]
    if not changed:
        return
    size = sum(len(change.after(path)) for path in hot)
    if size > cap and size > sum(len(change.before(path)) for path in hot):
        yield Finding(
            "hot-cap",
            changed[0],
            len(change.after(changed[0]).rstrip("\n").split("\n")),
            f"Hot memory would hold {size:,} characters, {size - cap:,} over its cap of {cap:,}. "
            f"Move older lines from {', '.join(hot)} to another note, or raise hot.cap.",
        )
