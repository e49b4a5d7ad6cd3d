"""Acting in real Chromium, on a phone, on a desktop and without JavaScript."""

import re
from datetime import date, timedelta

import httpx2
import pytest
from playwright.sync_api import expect

import vaultsync
from scripts.screenshots import PAGES, SCREENS
from tests.helpers import copy_of_original  # noqa: F401
from tests.vault_helpers import HERE, retype
from vaultsync.merge.note_merge import merge_text

TODAY = date.today()
SUM = "It comes to 5*3*2 = 30, <b>in all</b>.\n\n  _Ada_"
# A link within a sentence is as high as its line.
SMALL_TARGETS = """() => [...document.querySelectorAll(
    "a, button, summary, select, textarea, input:not([type=hidden], [disabled])")]
  .filter(one => one.checkVisibility() && !one.matches(".skip, .prose a"))
  .filter(one => getComputedStyle(one).display != "inline" || one.closest(".whole, svg")
    || one.parentNode.textContent.trim() == one.textContent.trim())
  .filter(one => {
    const box = (one.closest(".whole") ?? one).getBoundingClientRect();
    return Math.min(box.width, box.height) < 43.9;
  }).map(one => one.outerHTML)"""


def job(number):
    fields = {0: f"open\ndue: {TODAY - timedelta(3)}", 1: "waiting\nowner: kitchen"}
    state = fields.get(number % 20, "open")
    node = '"[[Projects/Refit]]"' if number % 2 else ""
    return f"---\ntype: task\ntitle: Job {number}\nstate: {state}\nnode: {node}\n---\n"


@pytest.fixture(scope="module")
def original(browser, lasting_vault_of):
    files = {f"Tasks/T-{number}.md": job(number) for number in range(10, 70)}
    files |= {"MEMORY.md": "# Memory\n\n- 2026-01-05: Atlas deploys from main\n"}
    files |= {"Guides/Boiler.md": "- [[Maya]] fixed the boiler #home\n"}
    vault = lasting_vault_of(files, "model: none\nepisodes:\n  keep: true\n")
    vault.add_entity("Maya")
    vault.nodes.add("Home")
    vault.nodes.add("Refit", areas=["Home"], room="kitchen")
    for name in ("Deposit", "Permit", "Survey"):
        vault.tasks.add(name, state="waiting", action=f"Sign the {name} form", needs="A pen")
    vault.decisions.add("Which tiles?", ["Slate", "Cork"], context="Both are grey", room="kitchen")
    vault.drafts.add("Quote", SUM)
    vault.facts.add("Atlas deploys from main")
    ferries = (f"- The **ferry** to [[Oban]] leaves at {hour}\n" for hour in (9, 10, 11))
    vault.notes.replace("Guides/Trip.md", merge_text(*ferries), version=None)
    for said in ("Remind me tomorrow to book my chemotherapy", "I fly to Oslo next Friday."):
        vault.conversations.turn(HERE, said, "All right.")
    vault.commit()
    return vault.root


@pytest.fixture(params=["phone", "desktop", "no script"])
def page(request, vault, serve, open_page):
    app = serve(vault.root)
    options = SCREENS.get(request.param, SCREENS["phone"] | {"java_script_enabled": False})
    page = open_page(app.link, base_url=app.origin, **options)
    page.origin, page.has_script = app.origin, request.param in SCREENS
    return page


def act(page, name, said):
    page.get_by_role("button", name=name).first.click()
    expect(page.get_by_role("status")).to_contain_text(said)


def refused(page, name, said):
    page.get_by_role("button", name=name).first.click()
    expect(page.get_by_role("alert")).to_contain_text(said)
    assert "409" in page.errors.pop() if page.errors else not page.has_script
    page.get_by_role("link", name="See it as it is now").click()


def test_answering_what_waits(page, vault, git):
    assert page.locator(".verbatim").inner_text() == SUM
    conflict = page.locator("#conflicts")
    expect(conflict.get_by_role("button").first).to_have_text("The ferry to Oban leaves at 10")
    expect(conflict.locator("mark")).to_have_text(["10", "11"])
    expect(conflict.get_by_role("link")).to_have_attribute("href", re.compile(r"Trip.md\?line=1"))

    # The second tap comes as soon as the next card is under the finger.
    box = page.get_by_role("button", name="Done: Deposit").bounding_box()
    with page.expect_navigation(wait_until="domcontentloaded"):
        page.mouse.click(box["x"] + 20, box["y"] + 20)
    page.mouse.click(box["x"] + 20, box["y"] + 20)
    expect(page.get_by_role("status")).to_have_text("Done: T-70 Deposit")
    act(page, "Undo", "Undid “Done: T-70 Deposit”")
    assert len(vault.tasks.list(for_me=True)) == 3

    vault.tasks.set("T-71", needs="A witness")
    refused(page, "Done: Permit", "A witness")
    retype(vault, vault.decisions.list()[0].path, "are grey", "are green")
    refused(page, "Cork", "Both are green")

    for name, said in [("Accept", "Accepted: Quote"), ("at 11", "Guides/Trip.md: kept “The ferry")]:
        before = git(vault.root, "rev-parse", "HEAD^{tree}")
        act(page, name, said)
        act(page, "Undo", "Undid")
        assert git(vault.root, "rev-parse", "HEAD^{tree}") == before
    act(page, "Cork", "Picked “Cork” for: Which tiles?")
    retype(vault, vault.decisions.list(state="all")[0].path, "state: decided", "state: withdrawn")
    refused(page, "Undo", "state changed since")


def test_finding_and_closing_tasks(page, vault):
    page.goto("/tasks")
    for name, count in (("Overdue", 3), ("Blocked", 6)):
        page.get_by_role("link", name=f"{name} {count}").click()
        expect(page.locator("li.split")).to_have_count(count)
        assert len(vault.tasks.list(**{name.lower(): True})) == count
    page.goto("/tasks?node=Home")
    assert page.locator("li a.title").all_inner_texts() == vault.tasks.list(node="Home") == []
    page.get_by_role("link", name="With projects below").click()
    tasks = vault.tasks.list(node="Home", below=True)
    expect(page.locator("li a.title")).to_have_count(len(tasks))
    titles = page.locator("li a.title").all_inner_texts()
    assert sorted(titles) == [task.title for task in tasks] != []

    below = page.get_by_role("link", name="Job 53")
    below.scroll_into_view_if_needed()
    page.get_by_role("button", name="Done: Job 51").scroll_into_view_if_needed()
    above = page.get_by_role("link", name="Job 49")
    before = above.bounding_box()["y"]
    act(page, "Done: Job 51", "Job 51")
    expect(page.get_by_role("status")).to_be_in_viewport()
    if page.has_script:
        assert above.bounding_box()["y"] == pytest.approx(before, abs=2)
    assert 0 < below.bounding_box()["y"] < 760
    page.get_by_role("button", name="Close").click()
    expect(page.get_by_role("status")).to_have_count(0)

    page.goto("/note/Tasks/T-70.md")
    assert vault.tasks.show("T-70").uid not in page.locator("main").inner_text()
    act(page, "Done", "Done: T-70 Deposit")
    act(page, "Reopen", "Waiting again: T-70 Deposit")
    expect(page.locator("#task")).to_contain_text(re.compile("Sign the Deposit form.*A pen", re.S))

    page.goto("/tasks/coming")
    expect(page.locator("h2").first).to_have_text("Overdue")
    expect(page.locator("li", has_text="Oslo")).to_contain_text("plan")
    act(page, "Done: Book my chemotherapy", "Book my chemotherapy")
    assert "chemotherapy" not in (vault.root / "Tasks/T-73.md").read_text()


def test_correcting_restoring_and_signing_out(page, vault, git):
    page.goto("/memory")
    page.get_by_text("Edit", exact=True).first.click()
    page.get_by_role("textbox").first.fill("Atlas deploys from trunk")
    act(page, "Save", "Also corrected in MEMORY.md")
    assert "from main" not in (vault.root / "MEMORY.md").read_text()
    act(page, "Undo", "Undid")
    page.get_by_text("Forget", exact=True).first.click()
    act(page, "Forget it", "Forgotten: Atlas deploys from main")
    act(page, "Undo", "Undid")
    assert "from main" in (vault.root / "MEMORY.md").read_text()
    assert [fact.text for fact in vault.facts.list()] == ["Atlas deploys from main"]

    path = vault.facts.add("The gate opens inwards").path
    page.goto(f"/history/{path}")
    act(page, "Restore", "lacks 1 fact, now no longer known: “The gate opens inwards”")
    vault.notes.append("Guides/Boiler.md", "- Bleed it")
    retype(vault, "Guides/Boiler.md", "Bleed it", "Bleed it in autumn")
    page.goto("/history/Guides/Boiler.md")
    act(page, "Restore", "not committed are kept in")
    copy = re.search(r"kept in (.*\.md)", page.get_by_role("status").inner_text())[1]
    assert "in autumn" in (vault.root / copy).read_text()
    act(page, "Undo", "Undid")
    expect(page.locator("article")).to_contain_text("Bleed it in autumn")

    git(vault.root.parent, "init", "--bare", "empty.git")
    git(vault.root, "remote", "add", "origin", "../empty.git")
    page.goto("/health")
    expect(page.locator("main")).to_contain_text("not yet sent")
    cookies = {one["name"]: one["value"] for one in page.context.cookies()}
    assert httpx2.get(page.origin, cookies=cookies, trust_env=False).status_code == 200
    page.get_by_role("button", name="Sign out").click()
    expect(page.locator("h1")).to_have_text("Sign in to your vault")
    assert httpx2.get(page.origin, cookies=cookies, trust_env=False).status_code == 401
    page.errors[:] = [error for error in page.errors if "401" not in error]


def test_every_target_is_large_enough_to_tap(vault, serve, open_page):
    app, small = serve(vault.root), {}
    page = open_page(app.link, base_url=app.origin, **SCREENS["phone"])
    act(page, "Done: Deposit", "Done")
    others = ["/note/Tasks/T-11.md", "/search/deleted", "/history/Guides/Trip.md"]
    for path in ["", *(path for name, path in PAGES.items() if name != "task"), *others]:
        if path:
            page.goto(path)
        for width in (1100, 390):
            page.set_viewport_size({"width": width, "height": 760})
            if found := page.evaluate(SMALL_TARGETS):
                small[path, width] = found[:3]
    assert small == {}


@pytest.mark.parametrize("screen", SCREENS)
def test_answers_from_two_devices_are_one_card(vault_of, serve, open_page, git, tmp_path, screen):
    here = vault_of({}, "model: none")
    decision = here.decisions.add("Which tiles?", ["Slate", "Cork"], room="kitchen")
    draft = here.drafts.add("Letter", "We offer 100.", room="kitchen")
    git(tmp_path, "clone", "--bare", str(here.root), "remote.git")
    git(tmp_path, "clone", "remote.git", "there")
    git(here.root, "remote", "add", "origin", str(tmp_path / "remote.git"))
    with vaultsync.Vault(tmp_path / "there") as there:
        there.decisions.pick(decision.uid, "Cork")
        there.drafts.send_back(draft.uid, "Too low")
        there.sync()
    here.decisions.pick(decision.uid, "Slate")
    here.drafts.accept(draft.uid)
    here.sync()
    here.rooms.catchup("kitchen")
    page = open_page(serve(here.root).link, **SCREENS[screen])
    expect(page.locator("#conflicts h3")).to_have_text(["Which tiles?", "Letter"])
    act(page, "Cork", "Settled in “Which tiles?”: kept")
    act(page, "accepted", "kept “accepted”")
    expect(page.locator("main")).to_contain_text("Nothing waits on you")
    assert re.findall(r"\[x\] (\w+)", (here.root / decision.path).read_text()) == ["Cork"]
    assert "Too low" not in (here.root / draft.path).read_text()
    assert here.rooms.catchup("kitchen").text.count("What holds is") == 2
