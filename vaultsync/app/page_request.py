"""One request, as a page sees it, and the one place where errors become answers."""

import logging
import re
import secrets
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Generic, TypeVar
from urllib.parse import quote, urlencode

from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from vaultsync.app.access import Site, Token, TokenFile
from vaultsync.app.template_filters import TEMPLATES
from vaultsync.errors import Problem, StaleError, VaultError
from vaultsync.vault import Vault

_log = logging.getLogger("vaultsync")
_OWN_PAGE = re.compile(r"/(?![/\\])[!-~]*")
_DOT_SEGMENT = re.compile(r"^[^?#]*(?:\\|/(?:\.|%2e){1,2}(?:[/?#]|$))", re.I)
_MOST_NOTICES = 50


@dataclass(frozen=True)
class Notice:
    text: str
    warning: str = ""


class Notices:
    """What an action has to say on the next page. The cookie holds only a key to it."""

    def __init__(self) -> None:
        self._waiting: dict[str, Notice] = {}
        self._lock = threading.Lock()

    def leave(self, notice: Notice) -> str:
        with self._lock:
            self._waiting[key := secrets.token_hex(8)] = notice
            if len(self._waiting) > _MOST_NOTICES:
                del self._waiting[next(iter(self._waiting))]
        return key

    def take(self, key: str) -> Notice | None:
        with self._lock:
            return self._waiting.pop(key, None)


@dataclass(frozen=True)
class AppState:
    vault: Vault
    site: Site
    access: TokenFile
    notices: Notices = field(default_factory=Notices)


class PageRequest:
    """Paths here lack the proxy's prefix, until `url` adds it."""

    def __init__(
        self, served: AppState, request: Request, token: Token, is_signed_in: bool
    ) -> None:
        self._served = served
        self.vault = served.vault
        self.request = request
        self.token = token
        self.is_signed_in = is_signed_in
        self.form = QueryParams()

    def given(self, name: str) -> str:
        return self.form.get(name) or self.request.query_params.get(name, "")

    def number(self, name: str) -> int:
        """0 if it is missing, or no number."""
        return int(text) if re.fullmatch("[0-9]{1,9}", text := self.given(name)) else 0

    def part(self, name: str) -> str:
        return str(self.request.path_params[name])

    @cached_property
    def here(self) -> str:
        query = urlencode(
            [it for it in self.request.query_params.multi_items() if it[0] != "token"]
        )
        return quote(self.request.scope["path"], errors="replace") + f"?{query}" * bool(query)

    def url(self, path: str, /, **query: object) -> str:
        asked = urlencode({key: value for key, value in query.items() if value}, doseq=True)
        return self._served.site.prefix + quote(path, errors="replace") + f"?{asked}" * bool(asked)

    def with_query(self, **changes: object) -> str:
        """This page, from its first part on unless `page` is among the changes."""
        query = self.request.query_params
        kept = {key: query.getlist(key) for key in query if key != "page"}
        return self.url(self.request.scope["path"], **(kept | changes))

    def note_url(self, path: str, line: int | None = None) -> str:
        return self.url(f"/note/{path}", line=line) + "#line" * bool(line)

    def own_page(self, address: str) -> str:
        """An address that a browser sent, if that stays within the app; else the front page."""
        is_own = _OWN_PAGE.fullmatch(address) and not _DOT_SEGMENT.match(address)
        return self._served.site.prefix + (address if is_own else "/")

    def cookie(self, ending: str) -> str:
        return self.request.cookies.get(self._served.access.cookie + ending, "")

    def set_cookie(self, response: Response, ending: str, value: str, seconds: int) -> None:
        """Lax, since under Strict a link in a chat would arrive without the cookie."""
        site = self._served.site
        response.set_cookie(
            self._served.access.cookie + ending,
            value,
            seconds,
            path=site.prefix or "/",
            secure=site.is_https or self.request.headers.get("x-forwarded-proto") == "https",
            httponly=True,
            samesite="lax",
        )

    def render(self, template: str, status: int = 200, /, **values: object) -> Response:
        notice = self._served.notices.take(self.cookie("-notice")) if self.is_signed_in else None
        text = TEMPLATES.get_template(template).render(values, visit=self, notice=notice)
        # A file's name may hold bytes that are not text.
        return HTMLResponse(text.encode(errors="replace"), status)

    def redirect(self, address: str) -> Response:
        return RedirectResponse(self.own_page(address), 303)

    def done(self, text: str, held: Problem | None = None, warning: str | None = None) -> Response:
        """Back to the page with the form, which then says what was done."""
        warnings = [warning, f"It is saved, but not committed yet. {held}" if held else ""]
        notice = Notice(text, " ".join(filter(None, warnings)))
        response = self.redirect(self.given("back"))
        self.set_cookie(response, "-notice", self._served.notices.leave(notice), 60)
        return response

    def refuse(self, status: int, title: str, message: str) -> Response:
        """What was typed is shown again, so that it is not lost."""
        typed = self.form.get("text", "")
        return self.render("refused.html", status, title=title, message=message, typed=typed)


Handler = Callable[[PageRequest], Response]


def page_route(path: str, handler: Handler, missing: int = 400) -> Route:
    """`missing` is the status of a refusal."""
    return Route(path, _endpoint(handler, missing, "This cannot be shown"), methods=["GET"])


def action_route(path: str, handler: Handler) -> Route:
    return Route(path, _endpoint(handler, 400, "Nothing was changed"), methods=["POST"])


def _endpoint(handler: Handler, status: int, title: str) -> Callable[[Request], Response]:
    def answer(request: Request) -> Response:
        visit: PageRequest = request.scope["visit"]
        try:
            return handler(visit)
        except StaleError as error:
            return visit.refuse(409, "That has changed since you saw it", str(error))
        except VaultError as error:
            return visit.refuse(status, title, str(error))
        except Exception:
            _log.exception("A page failed.")
            return visit.refuse(500, "Something went wrong", "The app's log has the cause.")

    return answer


_T = TypeVar("_T")


@dataclass(frozen=True)
class Page(Generic[_T]):
    """Part `number` of `last`, counted from 1, of a list of `total` things."""

    items: Sequence[_T]
    number: int
    last: int
    total: int


def paginate(items: Sequence[_T], number: int, size: int = 50) -> Page[_T]:
    """A part that is not there, say after its last item was closed, gives the nearest one."""
    last = max(1, -(-len(items) // size))
    number = min(max(number, 1), last)
    return Page(items[(number - 1) * size : number * size], number, last, len(items))
