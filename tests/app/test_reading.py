"""Notes, search, history and the graph of a SilverBullet space, in real Chromium."""

from itertools import combinations

import pytest
from playwright.sync_api import expect

from scripts.screenshots import SCREENS

LONG_NAMES = [f"Harbour/{n} Minutes of the mooring committee in spring" for n in range(1, 9)]
MANUAL = """See [[Rigging]], [[Boat/Rigging]], [[Ada]], [[Log.md]] and [our log](Log.md).

<!--#lua query[[
  from p = index.pages()

  select p.name
]] -->
* Saved output
<!--/lua-->

Press <kbd onclick="close()">Esc</kbd> to stop.[^why] %%ask Ada%% Then wait. ^stop-1

%%
A thought

on two paragraphs
%%

| Sail | Area |
|---|---|
| Jib |
| Main | 12 | reefed |

![[flag.svg|60]] ![Flag|2000x1000](flag.svg)

[^why]: The winch overheats.
"""
FILES = {
    "index.md": "".join(f"- [[{name}]]\n" for name in LONG_NAMES) + "- [[People/Ada]]\n",
    **{f"{name}.md": "[[People/Ada]]\n" for name in LONG_NAMES},
    "People/Ada.md": "---\ntype: person\naliases: [Skipper]\n---\nOwns the boat.\n",
    "Log.md": "The club's.\n",
    "Boat/Log.md": "Ours.\n",
    "Boat/Rigging.md": "Steel.\n",
    "Boat/Manual.md": MANUAL,
    "flag.svg": '<svg xmlns="http://www.w3.org/2000/svg" width="200" height="100"/>',
    "Lisbon.md": "---\nrating: 7\n---\n" + "".join(f"- Berth {n}\n" for n in range(9)),
    "Trips.md": "".join(f"- Lisbon, visit {n}\n" for n in range(9)),
    "Tagus.md": '---\nports:\n  - "[[Lisbon]]"\n  - Almada\n---\n',
    "Food.md": "Where we ate.\n\n## Lisbon\n\n- Sardines\n",
    "Talk.md": "---\ntype: episode\n---\n- 2031-03-01 09:00: Me: Ahoy [id: said-c7b346-5d65d1]\n",
    "Shed.md": "# Shed\n\n- The **anchor** is behind the door\n",
    "Dinghy.md": "Nobody rows it now.\n",
}


@pytest.fixture(scope="module")
def app(browser, lasting_vault_of, lasting_serve):
    vault = lasting_vault_of(FILES, "model: none")
    vault.commit()
    vault.notes.append("Shed.md", "- Oars")
    (vault.root / "Shed.md").unlink()
    (vault.root / "Dinghy.md").rename(vault.root / "Boat/Dinghy.md")
    vault.commit()
    return lasting_serve(vault.root)


@pytest.fixture(params=SCREENS)
def visit(request, app, open_page):
    page = open_page(app.link, **SCREENS[request.param])

    def run(path):
        page.goto(app.origin + path)
        width = page.viewport_size["width"]
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        return page

    return run


def test_a_note_reads_as_in_its_editor(visit):
    page = visit("/note/Boat/Manual.md")
    prose = page.locator(".prose")
    expect(prose.locator(".missing")).to_have_text("Rigging")
    links = prose.locator("p").first.locator("a").all()
    assert [link.get_attribute("href").removeprefix("/note/") for link in links] == [
        *("Boat/Rigging.md", "People/Ada.md", "Log.md", "Boat/Log.md")
    ]
    text = prose.inner_text()
    assert [raw for raw in ("lua", "select", "<", "^", "%", "ask", "thought") if raw in text] == []
    assert "Saved output" in text and "Then wait." in text
    expect(prose.locator("kbd:not([onclick])")).to_have_text("Esc")
    expect(prose.locator("td")).to_have_text(["Jib", "", "", "Main", "12", "reefed"])
    small, large = prose.locator("img").all()
    small.scroll_into_view_if_needed()
    expect(small).to_have_js_property("height", 30)
    box = large.bounding_box()
    assert box["width"] == pytest.approx(2 * box["height"], abs=2)
    prose.locator("sup a").click()
    expect(page.locator(":target")).to_contain_text("The winch overheats.")
    expect(page.get_by_text("Open in Obsidian")).to_have_count(0)
    page.get_by_text("Open in SilverBullet").click()
    expect(page.get_by_text("app.silverbullet")).to_be_visible()

    expect(visit("/note/Talk.md").locator(".prose")).to_have_text("2031-03-01 09:00: Me: Ahoy")


def test_search_shows_why_each_note_was_found(visit):
    page = visit("/search")
    page.get_by_role("searchbox").fill("lisb")
    notes = page.locator(".found")
    expect(notes).to_have_count(4)
    while_typing = notes.all_inner_texts()
    with page.expect_navigation():
        page.keyboard.press("Enter")
    expect(notes).to_have_count(4)
    assert notes.all_inner_texts() == while_typing
    for note in notes.all():
        assert note.locator("mark").count() and note.locator(".hit").count() <= 3
    expect(page.locator(".hit", has_text="ports")).to_have_text("ports: Lisbon, Almada")
    expect(page.locator(".hit", has_text="Sardines")).to_contain_text("under Lisbon")
    notes.filter(has_text="Trips").get_by_text("More in this note").click()
    expect(page.locator(".hit")).to_have_count(9)


def test_a_deleted_note_is_found_and_read_as_it_was(visit):
    page = visit("/search/deleted")
    expect(page.locator("#results .title")).to_have_text(["Shed"])
    page.get_by_role("searchbox").fill("anchor")
    page.keyboard.press("Enter")
    expect(page.locator("#results mark")).to_have_text("anchor")
    page.get_by_role("link", name="Shed").click()
    page.get_by_role("link", name="Read this version").last.click()
    expect(page.locator(".prose li")).to_have_text(["The anchor is behind the door"])


def test_the_graph_has_whole_names_and_suggests_some(visit):
    page = visit("/graph?at=Ada&type=note")
    labels = page.locator("#graph .node text")
    expect(labels.nth(5)).to_be_visible()
    whole = {"Ada", "index", "Manual", *(name.partition("/")[2] for name in LONG_NAMES)}
    assert set(labels.all_text_contents()) <= whole | {"Log", "Rigging"}
    frame, *boxes = page.locator("#graph > svg, #graph .node text").evaluate_all(
        "all => all.map(one => one.getBoundingClientRect().toJSON())"
    )
    assert all(frame["left"] <= box["left"] and box["right"] <= frame["right"] for box in boxes)
    for a, b in combinations(boxes, 2):
        across = min(a["right"], b["right"]) - max(a["left"], b["left"])
        assert min(across, min(a["bottom"], b["bottom"]) - max(a["top"], b["top"])) < 2

    page.locator("#graph a", has_text="index").locator(".dot").click()
    expect(page.locator("h1")).to_have_text("index")
    expect(page.locator(".chip[aria-current]")).to_contain_text("All")
    page.get_by_role("searchbox").fill("rigg")
    page.locator(".suggestions").get_by_role("link", name="Rigging").click()
    expect(page.locator("h1")).to_have_text("Rigging")
    page.get_by_role("searchbox").fill("skipper")
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Ada")
