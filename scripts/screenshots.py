"""Remakes docs/images/ from the demo vault. With a folder, saves every page there instead.

python scripts/screenshots.py [FOLDER]
"""

import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import product
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, sync_playwright

IMAGES = Path(__file__).parent.parent / "docs" / "images"
OFFLINE = ["--disable-quic", "--disable-background-networking", "--disable-component-update"]
SCREENS: dict[str, dict[str, Any]] = {
    "phone": {"viewport": {"width": 390, "height": 760}, "is_mobile": True, "has_touch": True},
    "desktop": {"viewport": {"width": 1100, "height": 760}},
}
PAGES = {
    "for-you": "/",
    "tasks": "/tasks",
    "coming": "/tasks/coming",
    "task": "/note/Tasks/T-01.md",
    "map": "/tasks/map",
    "rooms": "/tasks/rooms",
    "facts": "/memory",
    "hot": "/memory/hot",
    "conversations": "/memory/conversations",
    "why": "/memory/why",
    "search": "/search?q=boiler",
    "recall": "/search/recall?q=who+fixed+the+boiler",
    "note": "/note/Guides/Boiler.md",
    "history": "/history/MEMORY.md",
    "graph": "/graph",
    "around": "/graph?at=Maya",
    "health": "/health",
}


def find_chromium() -> str | None:
    names = ("chromium", "chromium-browser", "google-chrome")
    return next(filter(None, map(shutil.which, names)), None)


@contextmanager
def demo_app() -> Iterator[str]:
    """Gives its login link."""
    with tempfile.TemporaryDirectory() as folder:
        program, root = [sys.executable, "-m", "vaultsync"], f"{folder}/notes"
        env = os.environ | {"VAULTSYNC_CONFIG_DIR": f"{folder}/config"}
        subprocess.run([*program, "demo", root], check=True, env=env, stdout=subprocess.DEVNULL)
        command = [*program, "-C", root, "app", "--port", "0"]
        with subprocess.Popen(command, env=env, stdout=subprocess.PIPE, text=True) as app:
            assert app.stdout
            try:
                yield app.stdout.readline().split()[-1]
            finally:
                app.terminate()


def capture(
    browser: Browser, link: str, screen: str, scheme: Any, files: dict[str, Path], whole: bool
) -> None:
    with browser.new_context(color_scheme=scheme, **SCREENS[screen]) as context:
        page = context.new_page()
        page.goto(link)
        for name, file in files.items():
            page.goto(link.partition("/login")[0] + PAGES[name])
            page.screenshot(path=file, full_page=whole)


def main() -> None:
    if not (chromium := find_chromium()):
        sys.exit("Install Chromium, and put it on the PATH.")
    with demo_app() as link, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=OFFLINE)
        if len(sys.argv) < 2:
            capture(browser, link, "desktop", "light", {"for-you": IMAGES / "for-you.png"}, False)
            capture(browser, link, "phone", "dark", {"around": IMAGES / "graph.png"}, False)
            return
        for screen, scheme in product(SCREENS, ("light", "dark")):
            files = {name: Path(sys.argv[1], f"{screen}-{scheme}-{name}.png") for name in PAGES}
            capture(browser, link, screen, scheme, files, True)


if __name__ == "__main__":
    main()
