"""Files that belong to one editor or one device, and are never committed."""

import re
from fnmatch import translate

_FOLDERS = {".trash", ".chrome-data", ".stfolder", ".stversions", ".Trashes", ".Spotlight-V100"}
_NAMES = """
    .silverbullet.db* .silverbullet.auth.json .silverbullet.session.json .env
    .DS_Store ._* Thumbs.db desktop.ini .directory .nfs* .fuse_hidden* .syncthing.* .*.icloud
    *.swp .*.sw? *~ *.tmp *.md.tmp.* *.crswap *.crdownload *.md.lock .#* #*# 4913 ~$* .~lock.*#
    .goutputstream-* *.kate-swp *___jb_tmp___ *___jb_old___ *.sb-????????-??????
""".split()
_NAME = re.compile("|".join(map(translate, _NAMES)))
_OBSIDIAN = re.compile(r"(^|/)\.obsidian[^/]*/(workspace([^/]*\.json)?|cache(/.*)?)$")

IGNORE_PATTERNS = [
    *(f"**/.obsidian*/{name}" for name in ("workspace*.json", "workspace", "cache")),
    *(f"{folder}/" for folder in sorted(_FOLDERS)),
    *(f"\\{name}" if name.startswith("#") else name for name in _NAMES),
]
"""The same for git's own exclude file, so that a person's `git add -A` passes them over too."""


def is_temporary(path: str) -> bool:
    parts = path.split("/")
    return bool(_FOLDERS.intersection(parts) or _NAME.match(parts[-1]) or _OBSIDIAN.search(path))
