"""The manual's links lead somewhere, and so does each page that the code names."""

import re
from pathlib import Path
from urllib.parse import unquote

import pytest

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FOLDERS = ["vaultsync", "hooks", "systemd", "vault", "benchmarks", "scripts"]
# Its made-up chats mention the docs of made-up projects.
BENCHMARK_DATA = ROOT / "benchmarks" / "data"


def prose(page):
    return re.sub(r"(?ms)^ *(`{3,}).*?^ *\1$", "", page.read_text("utf-8"))


def anchors(page):
    """As GitHub makes them from headings."""
    headings = re.findall(r"(?m)^#+ (.+)", prose(page))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def leads_somewhere(link, folder, page=None):
    path, _, anchor = unquote(link).partition("#")
    target = folder / path if path else page
    return target.exists() and (not anchor or anchor in anchors(target))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_relative_link_leads_somewhere(page):
    text = re.sub(r"`[^`]*`", "", prose(page))
    links = re.findall(r"\]\(([^)\s]+)\)", text) + re.findall(r'src="([^"]+)"', text)
    relative = [link for link in links if not re.match(r"\w+:", link)]
    assert [link for link in relative if not leads_somewhere(link, page.parent, page)] == []


def test_the_readme_links_to_every_page():
    readme, *pages = PAGES
    assert [page.name for page in pages if f"(docs/{page.name}" not in prose(readme)] == []


def test_every_page_that_the_code_names_exists():
    named = [
        (str(file.relative_to(ROOT)), link)
        for pattern in ("*", *(f"{folder}/**/*" for folder in FOLDERS))
        for file in ROOT.glob(pattern)
        if file.is_file() and file.suffix != ".pyc" and BENCHMARK_DATA not in file.parents
        for link in re.findall(r"\bdocs/[\w-]+\.md(?:#[\w-]+)?", file.read_text("utf-8", "replace"))
    ]
    assert named
    assert [(file, link) for file, link in named if not leads_somewhere(link, ROOT)] == []


def test_the_architecture_page_names_every_package_and_only_files_that_exist():
    package = ROOT / "vaultsync"
    names = set(re.findall(r"`([\w./]+)`", prose(ROOT / "docs" / "architecture.md")))
    assert {file.parent.name for file in package.glob("*/__init__.py")} - names == set()
    paths = [name for name in names if "/" in name and not name.startswith(("cache/", ".git/"))]
    assert [
        path for path in paths if not ((package / path).exists() or (ROOT / path).exists())
    ] == []
