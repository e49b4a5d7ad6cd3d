"""One request, as a page sees it, and the one place where errors become responses."""

import datetime
import logging
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import cached_property, partial
from itertools import count
from typing import Generic, TypeVar
from urllib.parse import quote, urlencode

from starlette.datastructures import QueryParams
from starlette.requests import Request
from starlette.responses import HTMLResponse, RedirectResponse, Response
from starlette.routing import Route

from vaultsync.app.access import Site, TokenFile, derive
from vaultsync.app.recent_actions import Notice, RecentActions
from vaultsync.app.template_filters import TEMPLATES
from vaultsync.errors import Problem, StaleError, VaultError
from vaultsync.store.writes.actions import Action
from vaultsync.vault import Vault

_T = TypeVar("_T")
_log = logging.getLogger("vaultsync")
_OWN_PAGE = re.compile(r"/(?![/\\])[!-~]*")
_DOT_SEGMENT = re.compile(r"^[^?#]*(?:\\|/(?:\.|%2e){1,2}(?:[/?#]|$))", re.I)
UNCHANGED = "Nothing was changed"
ROUTES: list[Route] = []


@dataclass(frozen=True)
class AppState:
    vault: Vault
    site: Site
    token_file: TokenFile
    actions: RecentActions = field(default_factory=RecentActions)


@dataclass(frozen=True)
class Page(Generic[_T]):
    """Page `number` of `last`, counted from 1, of a list of `total` items."""

    items: Sequence[_T]
    number: int
    last: int
    total: int


class PageRequest:
    """Paths here lack the proxy's prefix, until `url` adds it."""

    def __init__(self, state: AppState, http: Request) -> None:
        self._state, self.vault, self.http = state, state.vault, http
        self.token = state.token_file.read()
        self.token_file, self.actions = state.token_file, state.actions
        self.csrf = derive(self.token, "csrf")
        self.is_signed_in = state.token_file.is_signed_in(self.token, self.cookie(""))
        self.form = QueryParams()
        self._action, self._places = Action(), count()

    def param(self, name: str) -> str:
        return self.form.get(name) or self.http.query_params.get(name, "")

    def number(self, name: str) -> int:
        """Returns 0 if the parameter is missing, or is no number."""
        return int(text) if re.fullmatch("[0-9]{1,9}", text := self.param(name)) else 0

    def paginate(
        self, items: Sequence[_T], size: int, param: str = "page", *, showing: int = 0
    ) -> Page[_T]:
        """Returns the page that `param` asks for, or else the one with the item at `showing`.

        For a page that is not there, say after its last item was closed, it returns the nearest.
        """
        last = max(1, -(-len(items) // size))
        number = min(max(self.number(param) or showing // size + 1, 1), last)
        return Page(items[(number - 1) * size : number * size], number, last, len(items))

    @cached_property
    def today(self) -> datetime.date:
        return self.vault.overview.today()

    @cached_property
    def here(self) -> str:
        pairs = self.http.query_params.multi_items()
        query = urlencode([(key, value) for key, value in pairs if key != "token"])
        return quote(self.http.scope["path"], errors="replace") + f"?{query}" * bool(query)

    def url(self, path: str, /, **params: object) -> str:
        query = urlencode({key: value for key, value in params.items() if value}, doseq=True)
        return self._state.site.prefix + quote(path, errors="replace") + f"?{query}" * bool(query)

    def with_query(self, **changes: object) -> str:
        """Returns this address with `changes`. Paging starts over unless `page` is among them."""
        query = self.http.query_params
        kept = {key: query.getlist(key) for key in query if key != "page"}
        return self.url(self.http.scope["path"], **(kept | changes))

    def note_url(self, path: str, line: int | None = None) -> str:
        return self.url(f"/note/{path}", line=line) + "#line" * bool(line)

    def tag_url(self, tag: str) -> str:
        return self.url("/search", tag=tag)

    def next_place(self) -> tuple[str, str]:
        """Returns an id for the next item on the page, and that of the item above it.

        They go by position, so the one above keeps its id when this item leaves the list.
        """
        number = next(self._places)
        return f"at-{number}", f"at-{number - 1}" if number else ""

    def own_page(self, address: str) -> str:
        """Returns an address that a browser sent if it stays in the app, else the front page."""
        is_own = _OWN_PAGE.fullmatch(address) and not _DOT_SEGMENT.match(address)
        return self._state.site.prefix + (address if is_own else "/")

    def cookie(self, suffix: str) -> str:
        return self.http.cookies.get(self._state.token_file.cookie + suffix, "")

    def set_cookie(self, response: Response, suffix: str, value: str, seconds: int) -> None:
        """The cookie is Lax, since under Strict a link in a chat would arrive without it."""
        site = self._state.site
        response.set_cookie(
            self._state.token_file.cookie + suffix,
            value,
            seconds,
            path=site.prefix or "/",
            secure=site.is_https or self.http.headers.get("x-forwarded-proto") == "https",
            httponly=True,
            samesite="lax",
        )

    def render(self, template: str, status: int = 200, /, **values: object) -> Response:
        notice = self.actions.to_show(self.cookie("-notice") if self.is_signed_in else "")
        text = TEMPLATES.get_template(template).render(values, request=self, notice=notice)
        # A file's name may hold bytes that are not text.
        return HTMLResponse(text.encode(errors="replace"), status)

    def redirect(self, address: str) -> Response:
        return RedirectResponse(self.own_page(address), 303)

    def act(self, handler: Callable[[], Response]) -> Response:
        """Runs a form's handler, and records what it writes, so that `done` can offer Undo."""
        with self.actions.lock:
            # A second tap would be refused as stale, and hide that the first one worked.
            if key := self.actions.repeated(self._sent):
                return self._back_with_notice(key)
            with self.vault.recording() as self._action:
                return handler()

    def done(self, text: str, held: Problem | None = None, warning: str | None = None) -> Response:
        """Redirects to the page with the form, which then says what was done, and offers Undo."""
        warnings = [warning, f"It is saved, but not committed yet. {held}" if held else ""]
        notice = Notice(text, " ".join(filter(None, warnings)), self._action, self.param("at"))
        return self._back_with_notice(self.actions.add(self._sent, notice))

    @property
    def _sent(self) -> tuple[str, str, str]:
        return self.cookie(""), self.http.scope["path"], str(self.form)

    def _back_with_notice(self, key: str) -> Response:
        # Without JavaScript, the fragment is what keeps the reader's place.
        place = f"#{quote(self.form['at'])}" if self.form.get("at") else ""
        response = self.redirect(self.param("back") + place)
        self.set_cookie(response, "-notice", key, 60)
        return response

    def refuse(self, status: int, title: str, message: str) -> Response:
        """What was typed is shown again, so that it is not lost."""
        typed = self.form.get("text", "")
        return self.render("refused.html", status, title=title, message=message, typed=typed)


_Handler = TypeVar("_Handler", bound=Callable[..., Response])


def route(path: str, method: str, error_status: int = 400) -> Callable[[_Handler], _Handler]:
    """Adds a handler to `ROUTES`. It takes a `PageRequest`, and the path's parameters by name."""
    title = UNCHANGED if method == "POST" else "This cannot be shown"

    def register(handler: _Handler) -> _Handler:
        def endpoint(http: Request) -> Response:
            request: PageRequest = http.scope["page_request"]
            try:
                answer = partial(handler, request, **http.path_params)
                return request.act(answer) if method == "POST" else answer()
            except StaleError as error:
                return request.refuse(409, "That has changed since you saw it", str(error))
            except VaultError as error:
                return request.refuse(error_status, title, str(error))
            except Exception:
                _log.exception("A page failed.")
                return request.refuse(500, "Something went wrong", "The app's log has the cause.")

        ROUTES.append(Route(path, endpoint, methods=[method]))
        return handler

    return register
