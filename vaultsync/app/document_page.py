"""The text of a PDF, Word, HTML or text file. It is not Markdown, so nothing in it is rendered."""

from starlette.responses import Response

from vaultsync.app.page_request import PageRequest, paginate

_LINES_AT_ONCE = 600


def document_page(request: PageRequest, path: str) -> Response:
    document, wanted = request.vault.notes.read(path), request.number("line")
    number = request.number("page") or max(wanted - 1, 0) // _LINES_AT_ONCE + 1
    page = paginate(list(enumerate(document.text.split("\n"), 1)), _LINES_AT_ONCE, number)
    return request.render("document.html", document=document, page=page, wanted=wanted)
