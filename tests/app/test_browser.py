"""The demo vault in real Chromium."""

import shutil
import subprocess
import sys
import threading
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from scripts.screenshots import PAGES, SCREENS
from tests.helpers import tls_context


@pytest.fixture(scope="module")
def demo(browser, tmp_path_factory):
    root = tmp_path_factory.mktemp("demo")
    subprocess.run([sys.executable, "-m", "vaultsync", "demo", root], check=True)
    return root


@pytest.fixture
def root(demo, tmp_path):
    return shutil.copytree(demo, tmp_path / "vault")


def go(page, section):
    page.get_by_role("navigation", name="Sections").get_by_role("link", name=section).click()
    expect(page.locator("h1")).to_have_text(section)


@pytest.mark.parametrize("screen", ["phone", "desktop", "no script"])
def test_a_round_of_deciding_and_checking(root, serve, open_page, git, screen):
    app, has_script = serve(root), screen != "no script"
    options = SCREENS.get(screen, {"java_script_enabled": False})
    page = open_page(app.link, **options)
    assert page.url == f"{app.origin}/"

    def commits(button, said, subject, line):
        before = git(root, "rev-parse", "HEAD").strip()
        button.click()
        expect(page.get_by_role("status")).to_contain_text(said)
        log = git(root, "log", "-p", "--format=%B", f"{before}..")
        assert (subject in log, line in log, "Actor: app" in log) == (True, True, True), log

    oak = page.get_by_role("button", name="Oiled oak")
    commits(oak, "Picked", "decision:", "+state: decided")
    card = page.locator("article", has_text="Sign page 2 of the quote (640 euros)")
    commits(card.get_by_role("button", name="Done"), "Done", "waiting -> done", "+state: done")
    commits(page.get_by_role("button", name="Accept"), "Accepted", "draft:", "+state: accepted")
    ferry = page.get_by_role("button", name="11:30 ferry")
    commits(ferry, "Settled", "conflict:", "+- We take the 11:30 ferry\n")
    expect(page.locator("main")).to_contain_text("Nothing waits on you")

    go(page, "Memory")
    fact = page.locator(".fact", has_text="cello lessons")
    fact.get_by_text("Edit").click()
    fact.get_by_role("textbox").fill("Ines has cello lessons on Fridays")
    commits(fact.get_by_role("button", name="Save"), "Corrected", "fact: correct", "on Fridays")

    go(page, "Search")
    page.get_by_role("searchbox").press_sequentially("furnace broken")
    if not has_script:
        page.keyboard.press("Enter")
    page.wait_for_url("**q=furnace+broken")
    page.locator("#results .hit", has_text="pressure valve").get_by_role("link").click()
    expect(page.locator("li:has(> #line)")).to_contain_text("repaired the boiler")
    page.locator("article").get_by_role("link", name="Tom").click()
    expect(page.locator("#backlinks")).to_contain_text("Guides/Boiler")

    go(page, "Graph")
    for name in ("Ines Chen", "Maya Chen", "Atlas", "Hetzner"):
        link = page.locator("#graph a" if has_script else "#connections a", has_text=name).first
        (link.locator(".dot") if has_script else link).click()
        expect(page.locator("h1")).to_have_text(name)

    page.goto(f"{app.origin}/history/MEMORY.md")
    older = page.locator("article", has=page.locator("ins", has_text="Tuesday, not Monday"))
    commits(older.get_by_role("button"), "Restored", "restore:", "Bin day is Tuesday")


def test_every_page_fits_a_small_phone_and_a_desk(root, serve, open_page, save):
    wide = "| a | b |\n|---|---|\n" + f"| {'x' * 200} | y |\n\n{'y' * 300}\n\n    {'z' * 300}\n"
    wide += f"\n{'> ' * 30}deep\n"
    save(root, {f"{'W' * 80}.md": wide})
    app = serve(root)
    page = open_page(app.link)
    for path in [*PAGES.values(), f"/note/{'W' * 80}.md", "/search?q=" + "y" * 300]:
        page.goto(app.origin + path)
        for width in (320, 1280):
            page.set_viewport_size({"width": width, "height": 700})
            assert page.evaluate("document.documentElement.scrollWidth") <= width, path


def test_the_graph_pans_zooms_and_filters_also_by_keyboard(root, serve, open_page):
    app = serve(root)
    page = open_page(app.link)
    page.goto(f"{app.origin}/graph?at=Atlas")
    atlas, maya = (page.locator("#graph a", has_text=name) for name in ("Atlas", "Maya"))

    def places():
        return [
            complex(*[*node.locator(".dot").bounding_box().values()][:2]) for node in (atlas, maya)
        ]

    # A browser may lay a page out at no width for a moment, as it does for a screenshot.
    for width in (1, 1280):
        page.set_viewport_size({"width": width, "height": 720})
        page.evaluate("new Promise(ok => requestAnimationFrame(() => requestAnimationFrame(ok)))")
    before = places()
    maya.locator(".dot").hover()
    page.mouse.down()
    page.mouse.move(before[1].real + 60, before[1].imag, steps=4)
    page.mouse.up()
    assert places()[0].real > before[0].real + 40
    page.locator("#graph > svg").press("+")
    assert abs(places()[0] - places()[1]) > 1.2 * abs(before[0] - before[1])
    expect(page.locator("h1")).to_have_text("Atlas")
    page.get_by_role("link", name="Service 1").press("Enter")
    expect(page.locator("#graph a")).to_have_count(2)
    page.locator("#graph a", has_text="Hetzner").focus()
    assert page.evaluate("getComputedStyle(document.activeElement).outlineStyle") == "solid"
    page.keyboard.press("Enter")
    expect(page.locator("h1")).to_have_text("Hetzner")


def test_a_note_and_its_picture_run_no_script(root, serve, open_page, save):
    script = "<script>document.documentElement.setAttribute('ran', '')</script>"
    note = f"{script}\n\n![[a.svg]] ![x](http://127.0.0.1:9/a.png) [tap](javascript:close())\n"
    picture = f'<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9">{script}</svg>'
    save(root, {"Odd.md": note, "a.svg": picture})
    app = serve(root)
    page = open_page(app.link)
    page.goto(f"{app.origin}/note/Odd.md")
    expect(page.locator("article img")).to_have_js_property("naturalWidth", 9)
    assert (page.locator("[ran]").count(), page.errors) == (0, [])
    page.goto(f"{app.origin}/file/a.svg")
    assert not page.evaluate("document.documentElement.hasAttribute('ran')")
    assert "Blocked script execution" in page.errors[0]
    page.errors.clear()


class Proxy(BaseHTTPRequestHandler):
    """Passes /vault/ on to the app. Any other path is a chat with a link to a note."""

    def do_GET(self):
        status, headers = 200, [("Content-Type", "text/html")]
        body = f'<a href="{self.server.url}/note/Guides/Boiler.md">Boiler</a>'.encode()
        if self.path.startswith("/vault/"):
            app = HTTPConnection(self.server.app)
            sent = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            app.request(self.command, self.path, sent, dict(self.headers))
            answer = app.getresponse()
            status, headers, body = answer.status, answer.getheaders(), answer.read()
            app.close()
        self.send_response(status)
        for header in headers:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(body)

    do_POST = do_GET

    def log_message(self, *_):
        self.server.log.append(self.path)


@pytest.fixture
def proxy(tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Proxy) as server:
        context = tls_context(tmp_path / "authority.pem", "localhost")
        server.socket = context.wrap_socket(
            server.socket, server_side=True, do_handshake_on_connect=False
        )
        server.url, server.log = f"https://localhost:{server.server_port}/vault", []
        threading.Thread(target=server.serve_forever).start()
        yield server
        server.shutdown()


def test_a_chat_link_through_a_proxy_before_and_after_signing_in(root, serve, browser, proxy):
    app = serve(root, "--url", proxy.url)
    proxy.app = urlsplit(app.origin).netloc
    with browser.new_context(ignore_https_errors=True, **SCREENS["phone"]) as context:
        page = context.new_page()

        def follow_the_chat_link():
            # To a browser, this address and localhost are two sites.
            page.goto(f"https://127.0.0.1:{proxy.server_port}/chat")
            page.get_by_role("link").click()

        follow_the_chat_link()
        expect(page.locator("h1")).to_have_text("Sign in to your vault")
        page.goto(app.link, wait_until="commit")
        expect(page).to_have_url(f"{proxy.url}/note/Guides/Boiler.md")
        follow_the_chat_link()
        expect(page.locator("h1")).to_have_text("Boiler")
        go(page, "For you")
        page.get_by_role("button", name="Grey quartz").click()
        expect(page.get_by_role("status")).to_contain_text("Picked")
    assert not any(app.token in path for path in proxy.log)
