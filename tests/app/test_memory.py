"""The memory pages in real Chromium. The real hook says what each action has changed."""

import json
import re
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from scripts.screenshots import SCREENS
from tests.app.conftest import Forms
from tests.app.test_acting import SMALL_TARGETS
from tests.helpers import copy_of_original  # noqa: F401
from tests.lines.test_lines import ASTHMA, STAGING, WHICH_PORT, given
from tests.vault_helpers import origin


@pytest.fixture(scope="module")
def original(browser, lasting_vault_of):
    files = {
        "MEMORY.md": "# Memory\n\n- 2026-01-12: Never use emoji\n- 2026-01-13: The NAS is loud\n"
    }
    lines = (f"- 2025-03-01 09:{n:02}: Me: Remark {n} [id: said-c{n}]\n" for n in range(50))
    files["Episodes/2025/long.md"] = "---\ntype: episode\nprivate: true\n---\n" + "".join(lines)
    vault = lasting_vault_of(files, "model: none\nepisodes:\n  keep: true\n")
    turn = vault.conversations.turn
    turn(origin(), f"{ASTHMA} The ferry leaves from <b>pier</b> nine.", "I see.")
    turn(origin(project="atlas"), STAGING, f"Noted.\n```sh\npsql {'x' * 200}\n```")
    turn(origin(project="borealis"), "Please rename the parser module.", "Done.")
    vault.commit()
    return vault.root


def hook(vault, message, project):
    event = {"event": "prompt", **origin(project=project), "message": message}
    command = [sys.executable, "-m", "vaultsync", "-C", vault.root, "hook", "hermes"]
    command += ["--deadline", "120"]
    return subprocess.run(command, input=json.dumps(event), capture_output=True, text=True).stdout


@pytest.mark.parametrize("screen", ["phone", "desktop"])
def test_a_round_of_reading_and_mending(vault, serve, open_page, screen):
    """The phone has no JavaScript."""
    app = serve(vault.root)
    page = open_page(app.link, **SCREENS[screen], java_script_enabled=screen == "desktop")

    def check():
        assert page.evaluate(SMALL_TARGETS) == []
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")

    def act(row, name, button, said, text=None, scope=None):
        row = page.locator(".fact", has_text=row).first
        if name:
            row.get_by_text(name, exact=True).click()
        if text:
            row.get_by_role("textbox").fill(text)
        if scope:
            row.get_by_role("combobox").select_option(scope)
        check()
        row.get_by_role("button", name=button, exact=True).click()
        expect(page.get_by_role("status")).to_contain_text(said)

    page.goto(f"{app.origin}/memory/conversations")
    expect(page.locator("main h2")).to_contain_text(["Today", "1 Mar 2025"])
    check()
    page.get_by_role("searchbox").fill("asthma")
    page.get_by_role("button", name="Show").click()
    page.locator(".hit a", has_text=ASTHMA).click()
    act("<b>pier</b>", None, "Pin", "Pinned for chats: The ferry")
    assert "nine" in given(vault)
    act(ASTHMA, "Forget", "Forget it", f"Forgotten: {ASTHMA}")
    expect(page.locator(".chat")).not_to_contain_text("asthma")
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".chat")).to_contain_text(ASTHMA)

    assert "6543" in hook(vault, WHICH_PORT, "atlas")
    page.goto(f"{app.origin}/memory/why")
    expect(page.locator("#message")).to_contain_text(WHICH_PORT)
    page.locator(".given > ul > li", has_text="6543").first.get_by_text("Correct or forget").click()
    act(STAGING, "Correct", "Save", "to: The staging", text=STAGING.replace("6543", "7654"))
    page.get_by_role("searchbox").fill(WHICH_PORT)
    page.get_by_label("Said in").select_option("atlas")
    page.get_by_role("button", name="Try").click()
    expect(page.locator(".given")).not_to_contain_text("6543")
    page.get_by_role("link", name="From a conversation").first.click()
    act("7654", "Move", "Move it", "Moved to project borealis", scope="project borealis")
    assert "7654" in hook(vault, WHICH_PORT, "borealis")

    page.goto(f"{app.origin}/memory/hot")
    act("emoji", "Edit", "Save", "Changed “Never use emoji” to: Never use slang", "Never use slang")
    act("slang", "Move", "Move it", "Moved to project atlas", scope="project atlas")
    act("NAS", "Remove", "Remove it", "Removed: The NAS is loud")
    assert re.findall("slang|emoji|NAS", given(vault) + given(vault, project="atlas")) == ["slang"]


def test_each_form_is_undone_and_refuses_a_stale_page(vault, serve, git):
    app = serve(vault.root).signed_in()
    line = vault.episodes.search(STAGING)[0].hit
    talk = f"/memory/conversations/{line.path}?line={line.line}"
    actions = [(talk, f"/lines/{verb}") for verb in ("correct", "pin", "move", "forget")]
    actions += [("/memory/hot", f"/hot/{verb}") for verb in ("replace", "pin", "move", "remove")]
    forms, start = [app.form(*action) for action in actions], git(vault.root, "rev-parse", "HEAD")
    changes = "diff", "--name-only", "-G.", start.strip(), "--", ":!System/Forgotten"
    for send in forms:
        page = send(text="Something else", scope="chats").text
        assert git(vault.root, *changes)
        undo = next(fields for to, fields in Forms(page).found if to == "/undo")
        assert "Undid" in app.client.post("/undo", data=undo, follow_redirects=True).text
        assert not git(vault.root, *changes)
    vault.lines.correct(line.path, line.line, STAGING, "It is elsewhere.")
    vault.hot.replace("emoji", "Never use slang")
    assert {send(text="Too late", scope="chats").status_code for send in forms} == {409}

    assert "Remark 49" in app.page("/memory/conversations/Episodes/2025/long.md?at=54")
    assert "Remark 0" not in app.page("/memory/conversations?scope=project+atlas")
    assert "Never use slang" in app.page("/search/recall?q=hello")
    app.page("/memory/conversations/MEMORY.md", 404)
