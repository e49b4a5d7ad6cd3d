from tests.cli.conftest import cli, cli_json  # noqa: F401
