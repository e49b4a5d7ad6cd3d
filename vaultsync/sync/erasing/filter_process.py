"""A script that has git-filter-repo carry out the plan on its input. See rewrite.py.

The library keeps global state, prints, and works in the current folder, so it gets a process.
"""

import pickle
import sys
import zlib
from typing import Any

import git_filter_repo as library

# No commit is dropped, so each one has a twin in the new history.
_OPTIONS = """
    --force --quiet --prune-empty=never --prune-degenerate=never --preserve-commit-hashes
    --preserve-commit-encoding --refs
""".split()


def main() -> None:
    revisions, messages, twins, names, contents = pickle.load(sys.stdin.buffer)
    stored: dict[tuple[bytes, bytes], int] = {}

    def edit(commit: Any, _: object) -> None:
        commit.message = messages[commit.original_id]
        commit.parents = list(dict.fromkeys(twins.get(id, id) for id in commit.parents))
        for change in commit.file_changes:
            if (version := (change.filename, change.blob_id)) in contents:
                if version not in stored:
                    run.insert(blob := library.Blob(zlib.decompress(contents[version])))
                    stored[version] = blob.id
                change.blob_id = stored[version]
            change.filename = names.get(change.filename, change.filename)
        kept = (change for change in commit.file_changes if change.filename)
        commit.file_changes = sorted(kept, key=lambda change: change.type != b"D")

    options = library.FilteringOptions.parse_args([*_OPTIONS, *revisions])
    run = library.RepoFilter(options, commit_callback=edit)
    run.run()


if __name__ == "__main__":
    main()
