"""Each way in answers `shared` the same in two vaults: one hides many things, one never had them.

The tables run in order on both, so what a probe writes stays the same too. What docs/privacy.md
lists as impossible to hide is taken out of the answers: numbers of lines and of new tasks.
"""

import json
import re
import shlex
from contextlib import contextmanager

import click
import pytest
from click.testing import CliRunner

from vaultsync import VaultError
from vaultsync.cli.root import main
from vaultsync.mcp import mcp_resources
from vaultsync.tools.tool_registry import TOOLS, call_tool, caller_for

PUBLIC = {
    "MEMORY.md": "- 2031-03-01: Be brief\n",
    "People/Maya.md": "- Runs IT\n",
    "Areas/Home.md": "# Home\n",
    "Daily/2031-03-20.md": "## Log\n\n- 2031-03-20: Swam\n",
}
SECRET = "I am worried that the quince interview went very badly today"
PRIVATE = {
    "MEMORY.md": f"- 2031-03-01: Be brief\n- 2031-03-02: Hide the quince {'x' * 150} #private\n",
    "USER.md": "- 2031-03-02: Fears quince\n",
    "People/Maya.md": "- Runs IT\n- Grows quince [friend: [[Quince Roe]]] #private #conflict\n",
    "People/Quince Roe.md": "---\nprivate: true\n---\n![[quince.png]]\n",
    "quince.png": "A picture",
    "Projects/Quince/Quince.md": "---\nprivate: true\nareas: [Home]\n---\n",
    "Projects/Quince/Offer.md": "Quince offer for [[Maya]]\n",
    "Projects/Quince/Jam.md": "---\ntype: project\n---\n",
    "Skills/quince/SKILL.md": "---\nprivate: true\n---\nQuince\n",
    "Views/Quince.md": "Quince\n",
    "Journal/2031-03-19.md": f"- 2031-03-19: {SECRET}\n",
}
COMMANDS = f"""
status
check --all
conflict list
search quince
recall "what about the quince?"
context "what about the quince and Maya?"
ask "what about the quince?"
entity list
entity show "Quince Roe"
entity show "Quince Row"
entity show Maya --all
entity link Maya friend "Quince Roe"
graph --notes
graph --broken
graph Maya "Quince Roe"
history quince
history --note "Quince Roe"
history --note "Quince Roe" --on today
history --note "Quince Roe" --restore
hot
hot pin quince
hot unpin quince
hot remove quince
hot replace quince pear
hot scope quince chats
hot tidy --dry-run
fact list
fact correct FACT "Pears are ripe"
fact forget FACT
fact verify FACT
fact scope FACT chats
task list --all
task list --node Quince
task show T-1
task set T-1 --state done
task reopen T-1
task did "I picked the quince"
node list --all
node map
node show Home
node show Quinse
node show Jam
node set Quince --stands fine
node link Quince Home
node unlink Quince Home
node archive Quince
node unarchive Quince
worker list --state all
worker done "Boil quince"
draft list --state all
draft show "Quince letter"
draft accept "Quince letter"
draft send-back "Quince letter" no
draft revise "Quince letter" --body no
decision list --state all
decision show "Sell quince?"
decision pick "Sell quince?" 1
room list
room catchup family
room set den shared
room add friends
room post family "I picked the quince"
room post family "[done] Boil quince"
journal add hello
journal transcribe
observe "The quince tree is in the north field."
fact add "The quince jam is in the cellar"
log "{SECRET}"
check --all
remember "Hide the quince" --kind preference
hot add "Fears quince"
entity add Tom --about "Knows [[Quince Roe]]"
task add "Pick the quince" --node Quince
task add "Pick the quince"
node add Pears --area Quince
worker start "Boil quince"
draft add "Quince letter" --body Hello
decision add "Sell quince?" -o yes -o no
""".strip().split("\n")
TOOL_CALLS = [
    ("search", {"query": "quince"}),
    ("recall", {"message": "what about the quince?"}),
    ("context", {"message": "what about the quince?"}),
    ("history", {"note": "People/Quince Row"}),
    ("read_note", {}),
    ("read_note", {"folder": "Projects/Quince"}),
    ("read_note", {"path": "Quince Roe"}),
    ("read_note", {"path": "Projects/Quince/Offer.md"}),
    ("read_note", {"path": "Rooms/den.md"}),
    ("read_note", {"path": "People/Maya.md", "at": "today"}),
    (
        "write_note",
        {"path": "People/Quince Roe.md", "text": "x", "mode": "replace", "version": "1"},
    ),
    ("write_note", {"path": "Journal/2031-03-19.md", "text": "x"}),
    ("write_note", {"path": "People/Maya.md", "text": "- Grows quince"}),
    ("forget", {"what": "quince", "preview": True}),
    ("forget", {"what": "the quince jam"}),
    ("facts", {}),
    ("write_fact", {"action": "forget", "id": "FACT"}),
    ("entities", {"name": "Quince Roe"}),
    ("write_entity", {"name": "Maya", "relation": "friend", "other": "Quince Roe"}),
    ("tasks", {"id": "T-1000"}),
    ("write_task", {"title": "Prune", "node": "Quince"}),
    ("room", {"action": "list"}),
    ("remember", {"text": SECRET}),
    ("observe", {"message": "I picked the quince"}),
]
GUEST = {"host": "hermes", "session": "s", "chat": {"platform": "signal", "id": "7", "group": True}}


@contextmanager
def as_guest(vault):
    with caller_for(vault, "family", "shared") as caller:
        yield caller


def resources(vault):
    with as_guest(vault) as caller:
        listed = [str(resource.uri) for resource in mcp_resources.list_resources(caller)]
        return listed, mcp_resources.read_resource(caller, listed[0])


CALLS = {
    "links": lambda vault: vault.notes.links("People/Maya.md", audience="shared"),
    "backlinks": lambda vault: vault.notes.backlinks("People/Maya.md", audience="shared"),
    "resolve": lambda vault: vault.notes.resolve("Offer", audience="shared"),
    "versions": lambda vault: vault.notes.versions("People/Quince Roe.md", audience="shared"),
    "attachment": lambda vault: vault.notes.attachment("quince.png", audience="shared"),
    "hot memory": lambda vault: vault.hot.entries(audience="shared"),
    "today": lambda vault: vault.messages.today("shared"),
    "resources": resources,
    "start hook": lambda vault: vault.conversations.start(GUEST),
    "prompt hook": lambda vault: vault.conversations.prompt(GUEST, "Who grows quince?"),
    "compact hook": lambda vault: vault.conversations.compact(GUEST, []),
}


@pytest.fixture(scope="module")
def differences(lasting_vault_of):
    """Gives what a probe answers in each vault. `FACT` stands for the id of a hidden fact."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VAULTSYNC_NOW", "2031-03-20T10:00")
        settings = "model: none\nhot: {cap: 400}\n"
        plain, mixed = (lasting_vault_of(PUBLIC | more, settings) for more in ({}, PRIVATE))
        for vault in (plain, mixed):
            vault.rooms.add("family", audience="shared")
            vault.facts.add("The boiler is in the loft")
        mixed.rooms.post("den", "[blocked] No quince")
        with mixed.in_conversation():
            fact = mixed.facts.add("The quince jam is in the cellar").id
            mixed.facts.add("The quince tree is in the south field")
            mixed.log("Bought quince from [[Maya]]")
            mixed.tasks.add("Pick the quince", node="Home")
            mixed.workers.start("Boil quince", node="Home")
            mixed.drafts.add("Quince letter", "Dear all", node="Home")
            mixed.decisions.add("Sell quince?", ["yes", "no"], node="Home")

        def answer(probe, vault):
            try:
                text = str(probe(vault, fact))
            except VaultError as error:
                text = f"{type(error).__name__}: {error}"
            text = re.sub(r"\b[a-z]?[0-9a-f]{7,40}\b", "ID", text.replace(str(vault.root), ""))
            return re.sub(r"(\.md:|line['\"]?[:=] ?|T-0)\d+", r"\1", text).split("\\n")

        yield lambda probe: (answer(probe, plain), answer(probe, mixed))


@pytest.mark.parametrize(("name", "arguments"), TOOL_CALLS)
def test_a_tool(differences, name, arguments):
    def run(vault, fact):
        given = json.loads(json.dumps(arguments).replace("FACT", fact))
        return call_tool(vault, name, given, room="family", audience="shared")

    missing, hidden = differences(run)
    assert hidden == missing


@pytest.mark.parametrize("name", CALLS)
def test_a_method_or_hook(differences, name):
    missing, hidden = differences(lambda vault, _: CALLS[name](vault))
    assert hidden == missing


@pytest.mark.parametrize("line", COMMANDS, ids=lambda line: line[:40])
def test_a_command(differences, line):
    def run(vault, fact):
        words = ["-C", str(vault.root), *shlex.split(line.replace("FACT", fact))]
        done = CliRunner().invoke(main, [*words, "--audience", "shared", "--json"])
        assert done.exit_code in (0, 1), done.output
        return done.exit_code, done.output

    missing, hidden = differences(run)
    assert hidden == missing


def commands_with_an_audience(command, path=()):
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from commands_with_an_audience(command.get_command(context, name), (*path, name))
    elif any(option.name == "audience" for option in command.params):
        yield " ".join(path)


def test_the_tables_have_every_command_and_tool():
    tried = [*COMMANDS, "install", "mcp"]
    for name in commands_with_an_audience(main):
        assert any(line.startswith(name) or name.startswith(line) for line in tried), name
    assert {name for name, _ in TOOL_CALLS} == {*TOOLS}
