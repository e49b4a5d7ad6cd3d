"""Every tool and resource, through the real client."""

import anyio
import pytest
from filelock import FileLock
from mcp import MCPError

pytestmark = pytest.mark.anyio

NOTES = {
    "MEMORY.md": "# Memory\n\n- 2031-03-01: Never use emoji\n",
    "People/Maya.md": "---\naliases: [May]\n---\n# Maya\n\n- 2031-03-02: Maya mended the boiler\n",
    "Guides/Kiln.md": "# Kiln\n\nFire to cone six. #clay #glaze\n",
    "Skills/ops/süße soße/SKILL.md": "---\ndescription: Make the sauce\n---\nStir slowly.\n",
}


@pytest.mark.parametrize("transport", ["stdio", "http"])
@pytest.mark.parametrize("mode", ["auto", "legacy"])
async def test_every_tool_and_resource(vault_of, connect, git, on_thursday, transport, mode):
    root = vault_of(NOTES, "model: none").root
    first = git(root, "rev-parse", "HEAD").strip()

    def state():
        notes = {path: path.read_bytes() for path in root.rglob("*.md") if ".git" not in path.parts}
        return notes, git(root, "rev-parse", "HEAD")

    async with connect(root, "--room=home", transport=transport, mode=mode) as model:
        hints = {tool.name: tool.annotations for tool in (await model.client.list_tools()).tools}

        async def call(tool, /, **arguments):
            before = state()
            reply = await model(tool, **arguments)
            assert not hints[tool].read_only_hint or state() == before
            return reply

        # The room has no note yet, and reading makes none.
        assert (await call("search", query="boiler"))["hits"][0] == {
            "path": "People/Maya.md",
            "line": 6,
            "date": "2031-03-02",
            "text": "2031-03-02: Maya mended the boiler",
        }
        tagged = await call("search", tags='["clay", "glaze"]', limit="1")
        assert [hit["path"] for hit in tagged["hits"]] == ["Guides/Kiln.md"]
        assert (
            "mended the boiler" in (await call("recall", message="who mended the boiler?"))["text"]
        )
        assert await call("tasks") == {"tasks": [], "total": 0}
        assert "Never use emoji" in (await call("context", message="hello"))["text"]

        logged = await call("remember", text="Deployed Atlas", kind="event")
        assert "- 2031-03-20: Deployed Atlas" in (root / logged["path"]).read_text()

        note = await call("read_note", path="Guides/Kiln.md")
        assert note["text"] == NOTES["Guides/Kiln.md"]
        added = await call("write_note", path="Guides/Kiln.md", text="Cool overnight.")
        edit = {"path": "Guides/Kiln.md", "mode": "replace", "old_text": "six", "text": "five"}
        assert "+Cool overnight." in await model.refused(
            "write_note", **edit, version=note["version"]
        )
        await call("write_note", **edit, version=added["version"])
        assert (root / "Guides/Kiln.md").read_text() == (
            "# Kiln\n\nFire to cone five. #clay #glaze\n\nCool overnight. #private\n"
        )
        change = (await call("history", query="cone", note="Kiln"))["changes"][0]
        assert (change["action"], change["by"]) == ("changed", "mcp")
        assert (await call("read_note", path="Kiln", at=first))["text"] == note["text"]

        fact = await call("write_fact", text="Atlas deploys from main")
        fact = await call(
            "write_fact", action="correct", id=fact["id"], text="Atlas deploys from trunk"
        )
        assert (await call("write_fact", action="verify", id=fact["id"]))["tier"] == "long-term"
        assert [fact["text"] for fact in (await call("facts"))["facts"]] == [
            "Atlas deploys from trunk"
        ]
        assert "trunk" in (await call("recall", message="where does Atlas deploy from?"))["text"]
        await call("write_fact", action="forget", id=fact["id"])
        assert (await call("facts"))["total"] == 0
        await call("remember", text="The regatta at Quillmere was a fiasco")
        hidden = await call("forget", what="the Quillmere regatta")
        assert (await call("forget", undo="last"))["brought_back"] == hidden["id"]

        await call("write_entity", name="Ines", aliases="Nes", relation="parent", other="Maya")
        ines = await call("entities", name="Nes")
        assert ines["relations"] == [{"relation": "parent", "name": "Maya"}]
        assert [entity["name"] for entity in (await call("entities"))["entities"]] == [
            "Ines",
            "Maya",
        ]

        task = await call("write_task", title="Pay the water bill", due="Friday")
        assert (task["id"], task["due"], task["room"]) == ("T-01", "2031-03-21", "home")
        await call("write_task", id=1, state="doing", expect="open")
        lost = await model.refused("write_task", id="T-01", state="doing", expect="open")
        assert 'See the tasks tool with id "T-01"' in lost
        seen = await call("observe", message="I paid the water bill. My dentist is Dr. Lin.")
        assert [task["id"] for task in seen["closed_tasks"]] == ["T-01"]
        assert "Dr. Lin" in seen["facts"][0]["text"]
        assert (await call("tasks", id="T-01"))["state"] == "done"

        posted = await call(
            "room", action="post", text="[decision] Which tiles? Options: slate, cork"
        )
        assert [decision["title"] for decision in posted["decisions"]] == ["Which tiles?"]
        assert "home" in [room["name"] for room in (await call("room", action="list"))["rooms"]]
        assert await call("room", action="catchup") == {"text": ""}

        assert model.called == set(hints)
        read = await model.resources()
        assert "Never use emoji" in read["vault://hot"]
        assert read["vault://skills/ops/s%C3%BC%C3%9Fe%20so%C3%9Fe"].endswith("Stir slowly.\n")
        assert (await model.client.list_resource_templates()).resource_templates == []
        with pytest.raises(MCPError, match="There is no resource"):
            await model.client.read_resource("vault://skills/absent")

    actors = git(root, "log", "--format=%(trailers:only,unfold)", f"{first}..").lower()
    commits = int(git(root, "rev-list", "--count", f"{first}.."))
    assert actors.count("actor: mcp") == commits > 8
    assert git(root, "status", "--porcelain") == ""


async def test_it_follows_edits_from_outside(vault_of, connect, save):
    vault = vault_of(NOTES, "model: none")
    async with connect(vault.root, "--room=home") as model:
        for _ in range(2):
            assert (await model("search", query="zeppelin"))["hits"] == []
        await model("room", action="catchup")
        await model.resources()
        save(vault.root, {"Guides/Air.md": "A zeppelin floats.\n", "MEMORY.md": "- Be brief\n"})
        vault.tasks.add("Order the tiles", owner="home", room="office")
        with anyio.fail_after(90):
            while not (await model("search", query="zeppelin"))["hits"]:
                await anyio.sleep(0.05)
        assert "Be brief" in (await model.resources())["vault://hot"]
        assert "Order the tiles" in (await model("room", action="catchup"))["text"]


async def test_only_calls_that_need_the_index_wait_for_it(vault_of, connect):
    root = vault_of(NOTES, "model: none").root
    (state := root / ".git/vaultsync/state").mkdir(parents=True, exist_ok=True)
    building = FileLock(state / "index.lock")
    with building, anyio.fail_after(90):
        async with connect(root) as model:
            assert (await model.client.list_tools()).tools
            assert "Never use emoji" in (await model.resources())["vault://hot"]
            assert (await model("remember", text="Sold the kiln", kind="event"))["changed"]
            building.release()
            assert "Sold the kiln" in (await model("search", query="sold"))["hits"][0]["text"]


async def test_calls_at_once_all_land(vault_of, connect):
    root = vault_of(NOTES, "model: none").root
    async with connect(root, transport="http") as model, anyio.create_task_group() as calls:
        for number in range(6):
            calls.start_soon(
                lambda n=number: model("write_note", path="Inbox/A.md", text=f"- line {n}")
            )
    assert sorted((root / "Inbox/A.md").read_text().split("---")[-1].strip().splitlines()) == [
        f"- line {n}" for n in range(6)
    ]


@pytest.mark.anyio
async def test_the_server_is_in_the_project_of_its_folder(
    connect, vault_of, git, tmp_path, monkeypatch
):
    vault = vault_of({})
    git(tmp_path, "init", "orchard")
    monkeypatch.chdir(tmp_path / "orchard")
    async with connect(vault.root) as model:
        await model("write_fact", text="The staging port is 8443")
    assert [fact.scope for fact in vault.facts.list()] == ["project orchard"]
    async with connect(vault.root, "--project", "ledger") as model:
        assert "8443" not in (await model("context", message="the staging port?"))["text"]
