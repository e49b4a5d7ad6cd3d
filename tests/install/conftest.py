from tests.cli.conftest import cli, cli_json  # noqa: F401
from tests.jobs.conftest import at  # noqa: F401
