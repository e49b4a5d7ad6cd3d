"""A server for a group chat. All that is private has the word `quokka` in it."""

import pytest
from mcp import MCPError

pytestmark = pytest.mark.anyio

NOTES = {
    "MEMORY.md": "- 2031-03-01: Be brief\n- 2031-03-01: Hide the boiler quokka #private\n",
    "USER.md": "- 2031-03-01: Sam fears the boiler quokka\n",
    "Journal/Day.md": "- 2031-03-02: [[Maya]] and the boiler quokka\n",
    "Personal/Quokka.md": "The boiler costs too much.\n",
    "People/Maya.md": "# Maya\n\n- 2031-03-02: Mended the boiler\n- 2031-03-03: Quokka #private\n",
    "People/Lawyer.md": "---\nprivate: true\naliases: [Quokka]\n---\nKnows [[Maya]].\n",
    "Skills/open/SKILL.md": "---\ndescription: Bleed it\n---\nTurn it.\n\nQuokka #private\n",
    "Skills/shut/SKILL.md": "---\ndescription: Quokka\nprivate: true\n---\nQuokka.\n",
}
HIDDEN = ("USER.md", "Journal/Day.md", "People/Lawyer.md", "Skills/shut/SKILL.md")


@pytest.mark.parametrize(
    ("transport", "options"), [("stdio", ["--room=family"]), ("http", ["--audience=shared"])]
)
async def test_nothing_private_comes_out(vault_of, connect, on_thursday, transport, options):
    vault = vault_of(NOTES, "model: none")
    vault.rooms.add("family", audience="shared")
    vault.rooms.post("quokka-den", "[decision] Sell the boiler quokka? Options: yes, no")
    fact = vault.facts.add("The boiler quokka bit Maya", personal=True)
    task = vault.tasks.add("Feed the boiler quokka", private=True)
    vault.observe("My boiler is called Quokka.", conversation="mcp")
    hidden = [*HIDDEN, task.path]
    before = {path: (vault.root / path).read_bytes() for path in hidden}

    async with connect(vault.root, *options, transport=transport) as model:
        assert "Mended" in str(await model("search", query="boiler", limit=100))
        await model("search", folders="Journal, Personal, Facts, Rooms, Tasks", limit=100)
        await model("recall", message="what about Maya and the boiler?")
        await model("context", message="what about Maya and the boiler?")
        await model("observe", message="Hello there")
        await model("history", limit=100)
        await model("history", query="boiler", limit=100)
        await model("facts")
        await model("entities")
        await model("entities", name="Maya")
        await model("tasks", state="all")
        await model("room", action="list")
        await model.attempt("room", action="catchup")
        await model("remember", text="Bled the boiler", kind="event")
        await model("write_fact", text="The boiler is in the loft")
        await model("write_entity", name="Ines", relation="parent", other="Maya")
        await model("write_task", title="Service the boiler")
        assert "Only the owner" in await model.refused("forget", what="the boiler")
        await model("write_note", path="People/Maya.md", text="- 2031-03-20: Came by")
        for note in (await model("read_note", limit=100))["notes"]:
            await model.attempt("read_note", path=note["path"])
        offered = {tool.name for tool in (await model.client.list_tools()).tools}
        assert model.called == offered - {"forget"}

        for path in hidden:
            await model.refused("read_note", path=path)
            await model.refused("read_note", path=path, at="today")
            await model.attempt("history", note=path)
            await model.refused("write_note", path=path, text="More")
            await model.refused("write_note", path=path, text="Less", mode="replace")
        for near in ("Quoka", "Lawyer", "Lawyr"):
            await model.refused("entities", name=near)
            await model.refused("read_note", path=near)
            await model.refused("tasks", node=near)
        stale = {"mode": "replace", "version": "0" * 12, "text": "Nothing"}
        await model.refused("write_note", path="People/Maya.md", **stale)
        await model.refused("tasks", id=task.id)
        await model.refused("write_task", id=task.id, state="done")
        await model.refused("write_fact", action="forget", id=fact.id)
        await model.refused("write_fact", action="correct", id=fact.id, text="It did not")
        assert "is fixed" in await model.refused("search", query="boiler", audience="owner")

        read = await model.resources()
        assert "Be brief" in read["vault://hot"]
        assert "Turn it." in read["vault://skills/open"]
        with pytest.raises(MCPError, match="There is no resource"):
            await model.client.read_resource("vault://skills/shut")

        # The room is handed back to the owner while the server runs.
        vault.rooms.set("family", "owner")
        await model.attempt("search", query="boiler", limit=100)

        (vault.root / "vaultsync.yaml").write_text("format: 1\nprivacy:\n  quokka: [Work]\n")
        assert "owner's attention" in await model.refused("search", query="boiler")
        with pytest.raises(MCPError, match="owner's attention"):
            await model.client.read_resource("vault://hot")

    assert [reply for reply in model.heard if "quokka" in reply.lower()] == []
    assert before == {path: (vault.root / path).read_bytes() for path in hidden}
