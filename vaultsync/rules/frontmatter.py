"""A change may not break frontmatter that was sound."""

from collections.abc import Iterator

from vaultsync.notes.frontmatter import read_frontmatter
from vaultsync.rules.change import Change, Finding


def judge(change: Change) -> Iterator[Finding]:
    for path, text in change.notes.items():
        error = read_frontmatter(text).error
        if error and not read_frontmatter(change.old(path)).error:
            line, cause = error
            message = (
                f"The frontmatter would not parse: {cause}. "
                "Mend that line; `vaultsync check --fix` quotes a value that needs it."
            )
            yield Finding("frontmatter", path, line, message)
