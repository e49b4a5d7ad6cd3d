"""The tools as the MCP server and the bridge call them."""

import json
import re
import subprocess
import sys

import pytest

from vaultsync import VaultError
from vaultsync.index.entity_names import ENTITY_TYPES
from vaultsync.mcp import mcp_resources
from vaultsync.memory.facts.fact import TIERS
from vaultsync.memory.remember.kinds import KINDS
from vaultsync.notes.task_states import PRIORITIES, STATES
from vaultsync.tools.replies import REPLY_CHARACTERS, as_json
from vaultsync.tools.tool_registry import TOOLS, call_tool
from vaultsync.tools.tool_types import Caller

KILN = "# Kiln\n\nFire to cone six. #clay #glaze\n\nWedge it first. #clay\n"


def caller_of(vault, room=None, audience="owner"):
    def call(tool, /, **arguments):
        reply = call_tool(vault, tool, arguments, room=room, audience=audience)
        assert len(as_json(reply)) <= REPLY_CHARACTERS
        return json.loads(as_json(reply).encode())

    return call


@pytest.fixture
def vault(vault_of, on_thursday):
    return vault_of({"Guides/Kiln.md": KILN}, "model: none")


@pytest.fixture
def call(vault):
    return caller_of(vault)


@pytest.fixture(scope="module")
def unchanging(lasting_vault_of):
    return lasting_vault_of({"Guides/Kiln.md": KILN}, "model: none")


def test_a_personal_sentence_is_private_even_if_a_model_would_share_it(vault, call):
    for text in ("Sam was diagnosed with asthma", "Sam glazed the bowls"):
        call("remember", text=text, kind="event", share=True)
    assert len(vault.search("Sam", folder="Daily")) == 2
    assert ["bowls" in hit.text for hit in vault.search("Sam", audience="shared")] == [True]


def test_listing_the_tools_imports_nothing_heavy():
    code = "import sys, vaultsync.tools.tool_registry; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert {"mcp", "git", "numpy", "yaml", "mistune", "vaultsync.vault"}.isdisjoint(loaded)


def test_the_choices_are_those_of_the_vault():
    specs = {name: tool.parameters["properties"] for name, tool in TOOLS.items()}
    offered = [
        specs[tool][argument]["enum"]
        for tool, argument in (
            ("remember", "kind"),
            ("facts", "tier"),
            ("entities", "type"),
            ("write_task", "state"),
            ("write_task", "priority"),
        )
    ]
    assert offered == [*map(list, (KINDS, TIERS, ENTITY_TYPES, STATES, PRIORITIES))]


def test_descriptions_name_only_tools_that_exist():
    named = set(re.findall(r"the (\w+) tool\b", repr(TOOLS)))
    assert named and named <= TOOLS.keys()


@pytest.mark.parametrize(
    "arguments",
    [
        {"tags": ["clay", "glaze"], "limit": 5},
        {"tags": '["clay", "glaze"]', "limit": "5"},
        {"tags": "clay, glaze", "limit": 5.0, "query": "", "entity": "null", "folders": []},
        {"tags": ["clay", "glaze", ""], "date": None, "offset": "", "audience": None},
        '{"tags": ["clay", "glaze"]}',
    ],
)
def test_sloppy_arguments_are_read_as_they_were_meant(unchanging, arguments):
    reply = call_tool(unchanging, "search", arguments, room=None, audience="owner")
    assert [hit["text"] for hit in reply["hits"]] == ["Fire to cone six. #clay #glaze"]


@pytest.mark.parametrize(
    ("tool", "arguments", "advice"),
    [
        ("serch", {}, "Did you mean 'search'"),
        ("search", [1], "one JSON object"),
        ("search", {}, "Give a `query`"),
        ("search", {"tag": "clay"}, "Did you mean 'tags'"),
        ("search", {"query": {"a": 1}}, "`query` must be one piece of text"),
        ("search", {"query": "a", "limit": -1}, "Give a whole number"),
        ("search", {"query": "a", "limit": "9" * 5000}, "Give a whole number"),
        ("search", {"query": "a", "audience": "owner"}, "without `audience`"),
        ("recall", {"message": " "}, "needs `message`"),
        ("observe", {"message": "Hi", "speaker": "owner"}, "without `speaker`"),
        ("remember", {"text": "Hi", "kind": "evnt"}, "Did you mean 'event'"),
        ("remember", {"text": "x" * 10_000, "kind": "preference"}, "the remember tool"),
        ("read_note", {"path": "Guides/Oven.md"}, "Find it with the search tool"),
        ("read_note", {"path": "Kiln", "at": "2001-01-01"}, "The history tool with `note`"),
        ("write_note", {"path": "Guides/Kiln", "text": "A", "mode": "replace"}, "its version"),
        ("write_note", {"path": "Guides/Kiln", "text": "A", "version": "1"}, 'mode "replace"'),
        ("write_note", {"path": "Guides/Kiln", "text": ""}, "text is empty"),
        ("write_note", {"path": "Facts/long-term.md", "text": "A"}, "the write_fact tool"),
        ("write_note", {"path": "rooms/home", "text": "A"}, "the room tool"),
        ("write_note", {"path": "Stray", "text": "A"}, "Write it with the path Inbox/Stray.md."),
        ("write_note", {"path": "Inbox/A", "text": "---\na: b: c\n---\nA"}, "Mend that line."),
        ("write_entity", {"name": "Ines", "relation": "parent", "other": "Zed"}, "called 'Zed'"),
        ("write_fact", {"action": "forget"}, "give its `id`"),
        ("write_fact", {"action": "forget", "id": "f1"}, "The facts tool shows the ids"),
        ("write_fact", {"text": "A b", "personal": "maybe"}, "true or false"),
        ("entities", {"name": "Nobody"}, "with the write_entity tool"),
        ("write_entity", {"name": "Ines", "relation": "parent"}, "together"),
        ("tasks", {"id": 9}, 'The tasks tool with state ["all"] shows them.'),
        ("write_task", {}, "Give a `title`"),
        ("write_task", {"finish": True}, "needs the task's `id`"),
        ("write_task", {"id": "T-1", "finish": True, "state": "done"}, "in another call"),
        ("write_task", {"title": "Sign", "state": "waiting"}, 'like action: "Sign'),
        ("write_task", {"title": "Sign", "node": "Moon"}, "Leave out `node`"),
        ("room", {"action": "post", "text": "Hi"}, "in no room"),
        ("room", {"action": "post", "text": "Hi", "room": "hub"}, "without `room`"),
    ],
)
def test_a_refusal_says_how_to_mend_the_call(unchanging, git, tool, arguments, advice):
    head = git(unchanging.root, "rev-parse", "HEAD")
    with pytest.raises(VaultError, match=re.escape(advice)) as refusal:
        call_tool(unchanging, tool, arguments, room=None, audience="owner")
    assert not re.search(r"`vaultsync | --\w", str(refusal.value))
    assert git(unchanging.root, "rev-parse", "HEAD") == head


def test_no_path_leaves_the_notes(vault, call, tmp_path, git, save):
    save(tmp_path, {"outside.md": "Outside", "SKILL.md": "Outside"})
    save(vault.root, {".git/inside.md": "Outside"})
    (vault.root / "Link.md").symlink_to(tmp_path / "outside.md")
    (vault.root / "Skills").mkdir(exist_ok=True)
    (vault.root / "Skills/away").symlink_to(tmp_path)
    before = git(vault.root, "status", "--porcelain"), git(vault.root, "rev-parse", "HEAD")
    upward = f"../{tmp_path.name}"
    for path in (
        *(f"{upward}/outside.md", f"Guides/../{upward}/outside.md", f"{tmp_path}/outside.md"),
        *("Link.md", "Skills/away/outside.md", ".git/inside.md", ".git/config", "./.git/inside"),
        *("vaultsync.yaml", ".gitignore", "a\0.md"),
    ):
        for tool, arguments in (
            ("read_note", {}),
            ("read_note", {"at": "today"}),
            ("write_note", {"text": "More"}),
            ("write_note", {"text": "More", "mode": "replace"}),
        ):
            with pytest.raises(VaultError):
                call(tool, path=path, **arguments)
    owner = Caller(vault, None, "owner")
    for name in ("away", f"../{upward}", f"..%2F{upward}"):
        with pytest.raises(VaultError, match="no resource"):
            mcp_resources.read_resource(owner, f"vault://skills/{name}")
    assert "away" not in [resource.name for resource in mcp_resources.list_resources(owner)]
    assert (tmp_path / "outside.md").read_text() == (vault.root / ".git/inside.md").read_text()
    assert before == (
        git(vault.root, "status", "--porcelain"),
        git(vault.root, "rev-parse", "HEAD"),
    )


def every_page(call, tool, part, **arguments):
    pages = [call(tool, **arguments)]
    while "next_offset" in pages[-1]:
        pages.append(call(tool, **arguments, offset=pages[-1]["next_offset"]))
    assert len(pages) > 1
    return [reply[part] for reply in pages]


def test_pages_hold_everything_once(vault, call, save):
    text = "".join(f'- Valve {n} of "the" 🌧 tank {"drips " * 100}\n' for n in range(60))
    line = '"\\' * 15_000
    save(vault.root, {"Long.md": text, "Line.md": line})
    assert "".join(every_page(call, "read_note", "text", path="Long")) == text
    assert "".join(every_page(call, "read_note", "text", path="Line")) == line
    assert "- Valve 55 " in call("read_note", path="Long", line=56)["text"]
    for limit in (7, 1000):
        pages = every_page(call, "search", "hits", query="valve", limit=limit)
        assert sorted(hit["line"] for page in pages for hit in page) == [*range(1, 61)]


def test_a_reply_is_bounded_whatever_a_note_holds(vault, call, save):
    aliases = ", ".join(f"Alias number {n}" for n in range(1500))
    save(vault.root, {"People/Maya.md": f"---\naliases: [{aliases}]\n---\n"})
    assert call("entities", name="Maya")["cut"]


def test_a_note_longer_than_a_page_is_only_replaced_in_part(vault, call, save):
    text = "".join(f"- Valve {n} {'drips ' * 100}\n" for n in range(30))
    save(vault.root, {"Long.md": text})
    first = call("read_note", path="Long")
    edit = {"path": "Long", "mode": "replace", "version": first["version"]}
    with pytest.raises(VaultError, match="as `old_text`"):
        call("write_note", **edit, text=first["text"])
    with pytest.raises(VaultError, match="30 times"):
        call("write_note", **edit, old_text="Valve", text="Tap")
    call("write_note", **edit, old_text="Valve 29 ", text="")
    assert (vault.root / "Long.md").read_text() == text.replace("Valve 29 ", "")


@pytest.mark.parametrize(
    "saved_as",
    [
        str.encode,
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.encode("utf-16"),
        lambda text: text.rstrip().encode(),
    ],
)
def test_an_edit_keeps_the_file_as_it_was_saved(vault_of, saved_as):
    vault = vault_of(
        {"Kiln.md": saved_as(KILN), "Skills/kiln/SKILL.md": saved_as(KILN)}, "model: none"
    )
    call = caller_of(vault)
    note = call("read_note", path="[[kiln|the kiln]]")
    assert note["text"].rstrip() == KILN.rstrip()
    edit = {"mode": "replace", "old_text": "Kiln\n\nFire", "text": "Kiln\n\nHeat"}
    call("write_note", path=note["path"], version=note["version"], **edit)
    assert (vault.root / "Kiln.md").read_bytes() == saved_as(KILN.replace("Fire", "Heat"))
    assert (
        mcp_resources.read_resource(Caller(vault, None, "owner"), "vault://skills/kiln")
        == note["text"]
    )


def test_blanks_take_nothing_out_of_a_task(call):
    call("write_task", title="Sign", due="Friday", private="true")
    task = call("write_task", id="T-1", state="Doing", title="", due="", private=False)
    assert (task["title"], task["due"], task["private"]) == ("Sign", "2031-03-21", True)
    assert {"due", "private"}.isdisjoint(call("write_task", id="T-1", clear="due, private"))


def test_finishing_hands_a_task_back_to_whoever_waited_or_closes_it(call):
    call("write_task", title="File the permit", owner="assistant")
    call("write_task", id="T-1", state="waiting", owner="me", action="Sign the form")
    task = call("write_task", id="T-1", finish=True)
    assert (task["state"], task["owner"]) == ("open", "assistant")
    call("write_task", title="Buy stamps", finish=False)
    assert call("write_task", id="T-2", finish=True)["state"] == "done"


def test_an_idle_false_does_not_leave_a_personal_fact_in_the_clear(call):
    assert call("write_fact", text="Sam is allergic to penicillin", personal=False)["personal"]


@pytest.mark.parametrize(("room", "audience"), [("family", "owner"), (None, "shared")])
def test_in_a_shared_room_a_model_cannot_speak_for_the_owner(vault, room, audience):
    vault.rooms.add("family", audience="shared")
    vault.tasks.add("Pay the water bill")
    call, said = caller_of(vault, room, audience), "I paid the water bill. Atlas deploys from main."
    assert call("observe", message=said)["facts"] == []
    caller_of(vault, "family")("room", action="post", text=said)
    vault.run("digest")
    assert (vault.tasks.show("T-1").state, vault.facts.list()) == ("open", [])


def test_the_shared_audience_cannot_use_an_owners_room(vault):
    vault.rooms.add("study")
    with pytest.raises(VaultError, match="may not use the room"):
        caller_of(vault, "study", "shared")("search", query="kiln")


def test_a_write_that_is_not_committed_yet_says_so(vault, call):
    (vault.root / ".git/index.lock").touch()
    (vault.root / ".git/MERGE_HEAD").write_text("0" * 40)
    assert "do not write it again" in call("remember", text="Sold the kiln", kind="event")["held"]
    shared = caller_of(vault, audience="shared")("write_note", path="Inbox/B.md", text="Hello")
    assert shared["held"].endswith("The owner can see why.")
