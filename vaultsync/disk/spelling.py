"""How the disk spells a name. A Mac's opens a file in any case and Unicode form, but git and the
index compare bytes, so each file must go by one spelling."""

import os
from contextlib import suppress
from pathlib import Path
from unicodedata import is_normalized, normalize


def ignores_case(root: Path) -> bool:
    return os.path.lexists(root / ".GIT")


def composed(root: Path, path: str) -> str:
    """Finder writes `é` as two characters, and a Mac's git lists it as one. This does the same,
    on a disk where both open the same file."""
    if not is_normalized("NFC", path):
        with suppress(OSError):
            if os.path.samestat(os.lstat(root / path), os.lstat(root / normalize("NFC", path))):
                return normalize("NFC", path)
    return path


class Spelling:
    """Use one for a single pass only, since it caches the folders that it has listed."""

    def __init__(self, root: Path, any_case: bool | None = None) -> None:
        self._root = root
        self.ignores_case = ignores_case(root) if any_case is None else any_case
        self._names: dict[str, dict[str, str]] = {}

    def of(self, path: str) -> str:
        """The path as the disk has it, as far as it exists. Where case matters, only a name in
        another Unicode form is taken for the same."""
        if not self.ignores_case and (path.isascii() or os.path.lexists(self._root / path)):
            return composed(self._root, path)
        found = ""
        for part in path.split("/"):
            names = self._listing(found)
            new = normalize("NFC", part) if self.ignores_case else part
            found += f"{names.get(part) or names.get(self._key(part), new)}/"
        return composed(self._root, found[:-1])

    def _key(self, name: str) -> str:
        return "/" + normalize("NFC", name.casefold() if self.ignores_case else name)

    def _listing(self, folder: str) -> dict[str, str]:
        """Each name, by itself and by its key."""
        if folder not in self._names:
            self._names[folder] = {}
            with suppress(OSError, ValueError):
                for name in os.listdir(self._root / folder):
                    spelled = composed(self._root / folder, name)
                    self._names[folder] |= {name: spelled, self._key(name): spelled}
        return self._names[folder]


def folder_as_spelled(folder: Path) -> Path:
    """A vault's own folder. A Mac reports changes under the disk's spelling, whatever was typed."""
    if not ignores_case(folder):
        return folder
    top = Path(folder.anchor)
    spelled = top / Spelling(top, any_case=True).of(str(folder.relative_to(top)))
    with suppress(OSError):
        return spelled if spelled.samefile(folder) else folder
    return folder
