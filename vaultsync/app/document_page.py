"""The text of a PDF, Word, HTML or text file. It is not Markdown, so nothing in it is rendered."""

from starlette.responses import Response

from vaultsync.app.page_request import PageRequest

_LINES_AT_ONCE = 600


def document_page(request: PageRequest, path: str) -> Response:
    document, wanted = request.vault.notes.read(path), request.number("line")
    lines = list(enumerate(document.text.split("\n"), 1))
    page = request.paginate(lines, _LINES_AT_ONCE, showing=wanted - 1)
    return request.render("document.html", document=document, page=page, wanted=wanted)
