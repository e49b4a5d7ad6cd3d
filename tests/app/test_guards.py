import os
import re
import subprocess

import pytest

from vaultsync.app.access import TokenFile
from vaultsync.app.app_server import ROUTES
from vaultsync.outbox.message_text import address_of
from vaultsync.settings.device import Links

HTML = {"accept": "text/html"}
ODD_NAMES = ['12" pipe.md', "菜园.md", "a[1] #2 ?50%.md", "Gear/Rain Gauge 2.1.md"]
FILES = {
    "Home.md": "# Home\n\nThe stopcock is under the stairs. ![[plan.svg]] [[page.html]]\n",
    "plan.svg": '<svg xmlns="http://www.w3.org/2000/svg"><script>alert(1)</script></svg>',
    "page.html": "<script>alert(1)</script>",
    ".obsidian/hidden.md": "not for the app",
    **dict.fromkeys(ODD_NAMES, "Its name is odd.\n"),
}


@pytest.fixture(scope="module")
def vault(lasting_vault_of):
    vault = lasting_vault_of(FILES, "model: none")
    vault.tasks.add("Bleed the radiators")
    return vault


@pytest.fixture(scope="module")
def app(vault, lasting_serve):
    return lasting_serve(vault.root).signed_in()


def test_no_route_answers_without_the_token(app):
    assert len(ROUTES) > 20
    for route in ROUTES:
        path = route.path.replace("{path:path}", "Home.md")
        answer = app.stranger.request("POST" if "POST" in route.methods else "GET", path)
        assert (answer.status_code, "stopcock" in answer.text) == (401, False), path
    for token in ("wrong", "", "é", app.token[:-1]):
        assert app.stranger.get("/login", params={"token": token}).status_code == 401
    cookie = {"cookie": f"{TokenFile(app.root).cookie}={app.token}"}
    assert app.stranger.get("/", headers=cookie).status_code == 401


def test_the_link_becomes_a_cookie_and_leads_to_the_page_that_was_wanted(app):
    assert app.stranger.get("/note/菜园.md?line=1", headers=HTML).status_code == 401
    answer = app.stranger.get(app.link)
    app.stranger.cookies.clear()
    assert answer.headers["location"] == "/note/%E8%8F%9C%E5%9B%AD.md?line=1"
    cookie = answer.headers.get_list("set-cookie")[0]
    assert {"HttpOnly", "SameSite=lax"} <= set(cookie.split("; "))
    assert app.token not in cookie + app.page("/tasks")


@pytest.mark.parametrize(
    "wanted", ["//example.org", "https://example.org", "/\\example.org", "/\t/x", "/../x", "x"]
)
def test_signing_in_never_leads_out_of_the_app(app, wanted):
    answer = app.client.post("/login", data={"token": app.link, "wanted": wanted})
    assert (answer.status_code, answer.headers["location"]) == (303, "/")


def test_only_its_own_names_are_answered(app):
    for host, status in {
        "localhost:9": 200,
        "[::1]:9": 200,
        "example.org": 400,
        "localhost.example.org": 400,
        "127.0.0.1.example.org": 400,
        "x@localhost": 400,
        "localhost:x": 400,
    }.items():
        cookie = "; ".join(f"{name}={value}" for name, value in app.client.cookies.items())
        assert app.client.get("/", headers={"host": host, "cookie": cookie}).status_code == status


def test_a_form_from_elsewhere_changes_nothing(app, vault):
    send = app.form("/tasks", "/tasks/done")
    assert send(csrf="").status_code == send(csrf="0" * 64).status_code == 403
    for origin in ("https://example.org", "null", "http://127.0.0.1:9"):
        assert send({"origin": origin}).status_code == 403
    assert send({"sec-fetch-site": "cross-site"}).status_code == 403
    assert send(text="x" * 300_000).status_code == 413
    assert app.client.get("/tasks/done").status_code == 405
    assert vault.tasks.show("T-01").state == "open"


@pytest.mark.parametrize("path", ["/", "/note/Home.md", "/graph", "/health", "/nowhere"])
def test_pages_allow_no_inline_code_and_are_not_stored(app, path):
    for answer in (app.client.get(path), app.stranger.get(path)):
        policy = answer.headers["content-security-policy"]
        assert "default-src 'none'" in policy
        assert ("unsafe" in policy, answer.headers["cache-control"]) == (False, "no-store")
        assert not re.search(r"<style|\sstyle=|\son\w+=|<script(?![^>]* src=)", answer.text)


def test_no_address_reaches_past_notes_and_attachments(app, tmp_path, save):
    save(tmp_path, {"outside.md": "not for the app", "outside.txt": "not for the app"})
    os.symlink(tmp_path, app.root / "out")
    os.symlink(tmp_path / "outside.md", app.root / "linked.md")
    climbing = os.path.relpath(tmp_path, app.root).replace("..", "%2e%2e")
    paths = [".git/config", "vaultsync.yaml", ".obsidian/hidden.md", "linked.md", "a%00.md", ""]
    for place in ("out", climbing, climbing.replace("/", "%2f"), str(tmp_path)):
        paths += [f"{place}/outside.md", f"{place}/outside.txt"]
    for path in [*paths, "%2e%2e/guard.py", "x" * 5000]:
        for route in ("note", "history", "file", "static"):
            assert "not for the app" not in app.page(f"/{route}/{path}", 404)


def test_an_attachment_can_run_nothing(app):
    assert '<img src="/file/plan.svg"' in app.page("/note/Home.md")
    picture, page = (app.client.get(f"/file/{name}").headers for name in ("plan.svg", "page.html"))
    assert picture["content-security-policy"].startswith("sandbox; default-src 'none'")
    assert page["content-disposition"].startswith("attachment")
    assert (page["x-content-type-options"], "html" in page["content-type"]) == ("nosniff", False)


def test_the_links_in_messages_open_whatever_a_note_is_called(app, vault):
    for path in ODD_NAMES:
        link = address_of(path, Links("app", app.origin))
        assert "Its name is odd." in app.page(link)
        assert "<ins>Its name is odd.</ins>" in app.page(link.replace("/note/", "/history/"))


@pytest.mark.parametrize("query", ["page=-1", "page=99999", "page=x&line=9999", "q=%00%ff%22"])
def test_odd_queries_still_give_a_page(app, query):
    for path in ("", "tasks", "memory", "search", "search/recall", "graph", "note/Home.md"):
        assert "<h1>" in app.page(f"/{path}?{query}")


def test_the_token_outlasts_a_restart_until_it_is_renewed(vault_of, serve):
    root = vault_of({}, "model: none").root
    first = serve(root).signed_in()
    assert first.stop().count(first.token) == 1
    assert TokenFile(root).file.stat().st_mode & 0o777 == 0o600
    second = serve(root, "--no-link")
    second.client.cookies = first.client.cookies
    assert "Nothing waits on you" in second.page("/")
    link = subprocess.check_output([*second.command, "--renew"], text=True).strip()
    second.page("/", 401)
    second.page(f"/login?token={first.token}", 401)
    second.page(f"/login?{link.partition('?')[2]}", 303)
    assert "Nothing waits on you" in second.page("/")
    assert "token" not in second.stop()


def test_the_link_is_not_printed_to_the_journal(app):
    reading, writing = os.pipe()
    stream = os.fstat(writing)
    env = os.environ | {"JOURNAL_STREAM": f"{stream.st_dev}:{stream.st_ino}"}
    with subprocess.Popen([*app.command, "--port", "0"], stdout=writing, env=env) as process:
        os.close(writing)
        with open(reading) as journal:
            said = journal.readline()
            process.terminate()
            said += journal.read()
    assert ("app --link" in said, app.token in said) == (True, False)


def test_a_taken_port_and_a_bad_address_are_explained(app):
    for arguments, said in [
        (["--port", app.origin.rpartition(":")[2]], "is taken"),
        (["--url", "example.org"], "--url must be an address like"),
    ]:
        done = subprocess.run([*app.command, *arguments], capture_output=True, text=True)
        assert (done.returncode, said in done.stderr) == (1, True)


def test_behind_a_proxy_with_a_prefix_and_https(vault, serve):
    # The prefix is also the name of a page.
    app = serve(vault.root, "--url", "https://home.example.org/tasks/")
    assert app.link == f"https://home.example.org/tasks/login#token={app.token}"
    headers = {"host": "home.example.org", "origin": "https://home.example.org"}
    answer = app.client.post("/tasks/login", data={"token": app.token}, headers=headers)
    cookie = answer.headers.get_list("set-cookie")[0].split("; ")
    assert answer.headers["location"] == "/tasks/"
    assert {"Secure", "Path=/tasks"} <= set(cookie)
    headers["cookie"] = cookie[0]
    passed_on = app.client.get("/tasks/tasks", headers=headers).text
    taken_off = app.client.get("/tasks", headers=headers | {"x-forwarded-prefix": "/tasks"}).text
    assert passed_on == taken_off
    assert "Bleed the radiators" in passed_on
    assert all(
        address.startswith("/tasks/")
        for address in re.findall('(?:href|src|action)="(/.*?)"', passed_on)
    )
