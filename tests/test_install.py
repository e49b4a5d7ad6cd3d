"""The package as pip installs it, run away from the checkout. Building needs the package index."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parent.parent
# Read before the tests get a home folder of their own: pip's settings are in the real one.
REAL_ENVIRONMENT = dict(os.environ)


def run(*command, **options):
    done = subprocess.run(command, capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


def pip(command, *arguments):
    run(sys.executable, "-m", "pip", command, "--no-deps", *arguments, env=REAL_ENVIRONMENT)


@pytest.fixture(scope="module")
def source(tmp_path_factory, git):
    """A repository of the files as they are now, committed or not."""
    copy = tmp_path_factory.mktemp("source")
    unwanted = shutil.ignore_patterns(".*", "__pycache__", "tests", "dist", "scanner_rules.json")
    shutil.copytree(CHECKOUT, copy, ignore=unwanted, dirs_exist_ok=True)
    git(copy, "init")
    git(copy, "add", ".")
    git(copy, "commit", "-m", "Release")
    return copy


@pytest.mark.parametrize("way", ["wheel", "git URL"])
def test_it_works_when_installed(source, tmp_path, way):
    package = f"git+{source.as_uri()}"
    if way == "wheel":
        pip("wheel", "--wheel-dir", tmp_path, source)
        (package,) = tmp_path.glob("*.whl")
    site = tmp_path / "site"
    pip("install", "--target", site, package)
    away = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}}
    loaded = run(sys.executable, "-c", "import vaultsync; print(vaultsync.__file__)", **away)
    assert Path(loaded.strip()).is_relative_to(site)

    def vaultsync(*arguments):
        return run(site / "bin/vaultsync", "-C", "notes", *arguments, **away)

    vaultsync("init")
    starter = [path.relative_to(source / "vault") for path in (source / "vault").rglob("*.md")]
    assert Path("MEMORY.md") in starter
    assert [path for path in starter if not (tmp_path / "notes" / path).is_file()] == []
    assert "OnCalendar=" in vaultsync("install", "systemd", "--dry-run")
    # A long random word makes it read the secret scanner's rules, which the build writes.
    vaultsync("log", "Tom repaired the boiler, serial q7Zr2Lk9q7Zr2Lk9x")
    assert "Tom repaired the boiler" in vaultsync("recall", "who repaired the boiler?")
