"""Tells one state of vaultsync's own code from another, for caches of what it has worked out."""

import os
from functools import cache


@cache
def code_stamp() -> str:
    """Covers every module, since an upgrade of a checkout rewrites only some of them."""
    folders, times = [os.path.dirname(os.path.dirname(__file__))], [0]
    for folder in folders:
        with os.scandir(folder) as listing:
            for item in listing:
                if item.name.endswith(".py"):
                    times.append(item.stat(follow_symlinks=False).st_ctime_ns)
                elif item.name != "__pycache__" and item.is_dir():
                    folders.append(item.path)
    return str(sum(times))
