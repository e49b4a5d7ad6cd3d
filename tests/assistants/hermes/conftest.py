"""The real Hermes, in the environment that scripts/hermes_env.py makes, and a model for it."""

import json
import os
import subprocess
from pathlib import Path

import pytest

from scripts import hermes_env
from tests.assistants.loopback_model import Model
from tests.helpers import not_installed

_CONFIG = """\
model: {{provider: custom, default: tiny-chat, base_url: '{url}', api_key: none,
  context_length: 200000}}
security: {{allow_lazy_installs: false, tirith_enabled: false}}
auxiliary: {{title_generation: {{enabled: false}}}}
platform_toolsets: {{telegram: [memory, skills], slack: [memory, skills]}}
"""


class Hermes:
    """`hermes.terminal(...)` runs the function of that name in driver.py."""

    def __init__(self, home, model):
        self.home, self._model, self._process = home, model, None
        home.mkdir()
        url = f"http://127.0.0.1:{model.server_port}/v1"
        (home / "config.yaml").write_text(_CONFIG.format(url=url))

    def __getattr__(self, name):
        def ask(**options):
            process = self._process = self._process or self._start()
            print(json.dumps([name, options]), file=process.stdin, flush=True)
            answer = json.loads(process.stdout.readline())
            assert "error" not in answer, answer["error"]
            return answer["result"]

        return ask

    def call(self, method, *arguments, **options):
        return self.manager(method=method, arguments=arguments, options=options)

    def _start(self):
        kept = ("PATH", "HOME", "XDG_", "GIT_CONFIG", "VAULTSYNC_", "HERMES_", "OPENBLAS_")
        env = {name: value for name, value in os.environ.items() if name.startswith(kept)}
        env |= {"GATEWAY_ALLOW_ALL_USERS": "true", "HF_HUB_OFFLINE": "1"}
        driver = Path(__file__).with_name("driver.py")
        return subprocess.Popen(
            [hermes_env.PYTHON, "-P", driver, str(self._model.server_port)],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            text=True,
            cwd=self.home,
            env=env,
        )

    def stop(self):
        if process := self._process:
            self._process = None
            process.kill()
            process.communicate()


@pytest.fixture
def model():
    with Model(scripts_all=True) as server:
        yield server


@pytest.fixture
def hermes(tmp_path, own_config, monkeypatch, model):
    """It starts when it is first asked for something, so install before that."""
    if not hermes_env.is_ready():
        not_installed("Hermes is not installed: run `python scripts/hermes_env.py`")
    for name in [key for key in os.environ if key.startswith("HERMES_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("HERMES_HOME", str(tmp_path / "hermes"))
    host = Hermes(tmp_path / "hermes", model)
    yield host
    host.stop()
