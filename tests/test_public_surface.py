"""A program or script that was written against a released version keeps working.

public_surface.txt has a line for each class, method, command and tool, with what it offers. Results
are named by the way to them, so an internal class or module may be renamed. In a line, `1:name` is
the first positional argument, `name!` is required, and `name=value` is one of its choices.

`python -m tests.test_public_surface` adds what is new to that file. It never removes anything.
"""

import json
import re
import subprocess
import sys
import tempfile
from importlib import import_module
from inspect import Parameter
from pathlib import Path

import click
import httpx2
import pytest

import vaultsync
from scripts.python_reference import attributes, methods, public_classes, signature
from vaultsync.cli import main

PROMISES = Path(__file__).with_name("public_surface.txt")
# Git hooks, systemd units and shims that a release has installed call these.
ENTRY_POINTS = ["vaultsync.hook.main", "vaultsync.cli.start.start", "vaultsync.cli.main"]
PAGES = """
    / /tasks /tasks/map /tasks/rooms /memory /memory/hot /search /search/recall /graph /health
    /note/Plan.md /history/Plan.md /file/list.txt
""".split()
FORMS = """
    /logout /restore /tasks/done /tasks/reopen /decisions/pick /drafts/accept /drafts/send-back
    /conflicts/settle /facts/verify /facts/correct /facts/forget
""".split()


def command_line(root, *arguments):
    return [sys.executable, "-m", "vaultsync", "-C", str(root), *arguments]


def make_vault(root):
    files = {"vaultsync.yaml": "format: 1\nmodel: none\n", "Plan.md": "Paint\n", "list.txt": "Oil"}
    for name, text in files.items():
        (root / name).write_text(text)
    vaultsync.Vault.init(root).close()
    return root


def argument_words(name, required, choices=()):
    return [name + "!" * required, *(f"{name}={choice}" for choice in choices)]


def call_words(method):
    for place, parameter in enumerate(signature(method).parameters.values(), 1):
        if parameter.kind in (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD):
            yield f"{place}:{parameter.name}"
        if parameter.kind in (Parameter.KEYWORD_ONLY, Parameter.POSITIONAL_OR_KEYWORD):
            yield from argument_words(parameter.name, parameter.default is Parameter.empty)


def python_surface():
    yield "import vaultsync", vaultsync.__all__
    yield "call Vault", call_words(vaultsync.Vault.__init__)
    for path, kind in public_classes():
        yield f"attributes {path}", attributes(kind)
        if issubclass(kind, Exception):
            bases = (base.__name__ for base in kind.__mro__[1:])
            yield f"bases {path}", (name for name in bases if name in vaultsync.__all__)
        for name, method in methods(kind).items():
            yield f"call {path}.{name}", call_words(method)


def command_surface(command=main, name="vaultsync", parent=None):
    context, words, place = click.Context(command, parent, name), [], 0
    for parameter in command.params:
        flags = [*parameter.opts, *parameter.secondary_opts]
        if isinstance(parameter, click.Argument):
            flags = [str(place := place + 1)]
            words += [f"{place}..."] * (parameter.nargs == -1)
        choices = getattr(parameter.type, "choices", ())
        words += [*argument_words(flags[-1], parameter.required, choices), *flags[:-1]]
    yield f"command {context.command_path}", words
    if isinstance(command, click.Group):
        for child in command.list_commands(context):
            yield from command_surface(command.get_command(context, child), child, context)


def tool_surface(root):
    """The hook bridge lists the same tools as the MCP server."""
    asked = command_line(root, "hook", "hermes")
    answer = subprocess.run(asked, input=b'{"event": "tools"}', capture_output=True, check=True)
    for tool in json.loads(answer.stdout)["tools"]:
        schema, words = tool["parameters"], []
        for name, value in schema["properties"].items():
            words += argument_words(name, name in schema.get("required", ()), value.get("enum", ()))
        yield f"tool {tool['name']}", words


def surface(root):
    found = {}
    for name, words in (*python_surface(), *command_surface(), *tool_surface(root)):
        found.setdefault(name, []).extend(words)
    return found


def read_promises():
    lines = (line.partition(" -> ") for line in PROMISES.read_text("utf-8").splitlines())
    return {name: words.split() for name, _, words in lines}


def broken(promises, current):
    for name, promised in promises.items():
        if name not in current:
            yield f"{name} is gone"
            continue
        offered = {word.rstrip("!") for word in current[name]}
        yield from (f"{name} lost {word}" for word in promised if word.rstrip("!") not in offered)
        required = (word for word in current[name] if word.endswith("!"))
        yield from (f"{name} now requires {word[:-1]}" for word in required if word not in promised)


@pytest.fixture(scope="module")
def root(tmp_path_factory):
    return make_vault(tmp_path_factory.mktemp("vault"))


def test_every_released_name_argument_flag_and_tool_is_still_there(root):
    assert list(broken(read_promises(), surface(root))) == []


@pytest.mark.parametrize(
    ("now", "findings"),
    [
        ({"f": ["1:a", "a", "b", "new"], "g": []}, []),
        ({}, ["f is gone"]),
        ({"f": ["1:a", "a!"]}, ["f lost b"]),
        ({"f": ["2:a", "a!", "1:b", "b"]}, ["f lost 1:a"]),
        ({"f": ["1:a", "a!", "b!", "new!"]}, ["f now requires b", "f now requires new"]),
    ],
)
def test_only_a_change_that_breaks_a_caller_is_reported(now, findings):
    assert list(broken({"f": ["1:a", "a!", "b"]}, now)) == findings


@pytest.mark.parametrize("path", ENTRY_POINTS)
def test_installed_files_still_find_their_entry_point(path):
    module, _, name = path.rpartition(".")
    assert callable(getattr(import_module(module), name))


def test_the_app_still_answers_at_every_released_address(root):
    """A form's address answers a GET with 405, and an unknown one with 404."""
    expected = dict.fromkeys(PAGES, 200) | dict.fromkeys(FORMS, 405) | {"/no-such-page": 404}
    asked = command_line(root, "app", "--port", "0")
    with subprocess.Popen(asked, stdout=subprocess.PIPE, text=True) as app:
        try:
            link = app.stdout.readline().split()[-1]
            origin = re.match(r"http://127\.0\.0\.1:\d+", link)[0]
            with httpx2.Client(base_url=origin, trust_env=False, timeout=120) as browser:
                browser.get(link)
                assert {path: browser.get(path).status_code for path in expected} == expected
        finally:
            app.terminate()


def record():
    promises = read_promises()
    with tempfile.TemporaryDirectory() as folder:
        for name, words in surface(make_vault(Path(folder))).items():
            is_new = name not in promises
            promised = promises.setdefault(name, [])
            known = {word.rstrip("!") for word in promised}
            added = (word for word in dict.fromkeys(words) if word.rstrip("!") not in known)
            # An argument that an existing call has gained must not be required.
            promised += [word if is_new else word.rstrip("!") for word in added]
    lines = (f"{name} -> {' '.join(words)}" if words else name for name, words in promises.items())
    PROMISES.write_text("\n".join(sorted(lines)) + "\n", "utf-8")


if __name__ == "__main__":
    record()
