"""What the tests of several packages need. Fixtures that any test may ask for are in conftest."""

import os
import shutil
import ssl
import time

import pytest
import trustme

from vaultsync import Vault
from vaultsync.settings.device import config_file


def not_installed(advice):
    """Skips the test, or fails it where every program must be there."""
    (pytest.fail if os.environ.get("REQUIRE_PROGRAMS") else pytest.skip)(advice)


def wait_until(condition):
    """The deadline only ends a test that would otherwise hang."""
    deadline = time.monotonic() + 90
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.03)
    return result


def files(folder):
    return {file: file.read_bytes() for file in folder.rglob("*") if file.is_file()}


def set_device_settings(text):
    config_file().parent.mkdir(parents=True, exist_ok=True)
    config_file().write_text(text, "utf-8")


def tls_context(authority_file, host="127.0.0.1"):
    """For a server. A client that trusts the file accepts it."""
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.cert_pem.write_to_path(authority_file)
    authority.issue_cert(host).configure_cert(context)
    return context


@pytest.fixture(name="vault")
def copy_of_original(original, tmp_path):
    """Import this where a module builds one vault, `original`, and each test changes a copy."""
    with Vault(shutil.copytree(original, tmp_path / "vault")) as vault:
        yield vault
