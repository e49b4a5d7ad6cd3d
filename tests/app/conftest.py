"""The real app, as a process of its own on a free loopback port."""

import os
import re
import subprocess
import sys
from contextlib import ExitStack
from html.parser import HTMLParser
from urllib.parse import urlsplit

import httpx2
import pytest
from playwright.sync_api import expect, sync_playwright

from scripts.screenshots import OFFLINE, find_chromium
from tests.helpers import not_installed

expect.set_options(timeout=60_000)


class Forms(HTMLParser):
    """A page's forms, each with the fields that a browser would send."""

    def __init__(self, page):
        super().__init__()
        self.found = []
        self.feed(page)

    def handle_starttag(self, tag, attrs):
        attrs = dict(attrs)
        if tag == "form":
            self.found.append((attrs["action"], {}))
        elif tag == "input" and "name" in attrs:
            self.found[-1][1][attrs["name"]] = attrs.get("value", "")


class App:
    def __init__(self, root, log, arguments):
        self.root, self._log = root, log
        self.command = [sys.executable, "-m", "vaultsync", "-C", str(root), "app"]
        with log.open("w") as stream:
            self.process = subprocess.Popen(
                [*self.command, "--port", "0", *arguments],
                stdout=subprocess.PIPE,
                stderr=stream,
                text=True,
                env=os.environ,
            )
        self.said = self.process.stdout.readline()
        assert self.said, log.read_text()
        self.link = self.said.split()[-1]
        self.said += self.process.stdout.readline() if "#token" in self.link else ""
        self.token = self.link.rpartition("=")[2]
        self.origin = re.search(r"http://127.0.0.1:\d+", self.said)[0]
        self.stranger, self.client = (
            httpx2.Client(base_url=self.origin, trust_env=False, timeout=120) for _ in range(2)
        )

    def signed_in(self):
        assert self.client.get(self.link).status_code == 303
        return self

    def page(self, path, status=200):
        answer = self.client.get(path)
        assert answer.status_code == status, answer.text
        return answer.text

    def form(self, path, action):
        """Loads the page now, and gives a function that sends its first such form later."""
        fields = next(fields for to, fields in Forms(self.page(path)).found if to == action)

        def send(headers=None, **typed):
            data = fields | typed
            return self.client.post(action, data=data, headers=headers, follow_redirects=True)

        return send

    def stop(self):
        """Gives all that it wrote."""
        if self.process.poll() is None:
            self.process.terminate()
            self.said += self.process.communicate(timeout=90)[0]
            self.client.close()
            self.stranger.close()
        assert (self.process.returncode, "Traceback" in self._log.read_text()) == (0, False)
        return self.said + self._log.read_text()


def _apps(tmp_path_factory):
    with ExitStack() as running:

        def start(root, *arguments):
            app = App(root, tmp_path_factory.mktemp("app") / "log", arguments)
            running.callback(app.stop)
            return app

        yield start


@pytest.fixture
def serve(tmp_path_factory):
    yield from _apps(tmp_path_factory)


@pytest.fixture(scope="module")
def lasting_serve(tmp_path_factory):
    yield from _apps(tmp_path_factory)


@pytest.fixture(scope="module")
def browser():
    if not (program := find_chromium()):
        not_installed("chromium is not installed")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=OFFLINE)


@pytest.fixture
def open_page(browser):
    """The test fails on an error in the console, and on a request to another origin."""
    errors = []

    def run(link, **options):
        context = opened.enter_context(browser.new_context(**options))
        page, host = context.new_page(), urlsplit(link).netloc
        page.set_default_timeout(60_000)
        page.on("console", lambda message: message.type == "error" and errors.append(message.text))
        page.on("pageerror", lambda error: errors.append(error))
        page.on(
            "request",
            lambda request: urlsplit(request.url).netloc != host and errors.append(request.url),
        )
        page.errors = errors
        page.goto(link)
        return page

    with ExitStack() as opened:
        yield run
    assert errors == []
