import json

import pytest
from click.testing import CliRunner

from vaultsync.cli.root import main


@pytest.fixture
def cli():
    """`cli(vault, "search", "x")` runs a command; anything but the exit `code` fails the test."""

    def run(vault, *arguments, code=0, **options):
        place = ["-C", str(vault.root)] if vault else []
        done = CliRunner().invoke(main, [*place, *arguments], catch_exceptions=False, **options)
        assert done.exit_code == code, done.output
        return done

    return run


@pytest.fixture
def cli_json(cli):
    return lambda *arguments, **options: json.loads(cli(*arguments, "--json", **options).stdout)
