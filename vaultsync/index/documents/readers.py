"""Turns a document's bytes into text. Only the worker imports this."""

import io
import re
from collections.abc import Iterable

import mammoth
import pypdfium2 as pdfium
from bs4 import BeautifulSoup, Tag
from click import unstyle

from vaultsync import limits
from vaultsync.index.documents.cache import Document
from vaultsync.notes.encoding import NotTextError, decode, without_control_characters
from vaultsync.notes.parse import parse_note
from vaultsync.privacy.secrets import mask
from vaultsync.rules.local_only import has_local_only_mark

_OCR = "Give it a text layer with OCR, such as `ocrmypdf`"
_ENCRYPTED = Document(cause="it is encrypted", remedy="Save a copy without a password")
_TOO_LONG = Document(
    cause=f"its text is over the limit of {limits.DOCUMENT_CHARACTERS:,} characters",
    remedy="Split it",
)
# A scanner's app may stamp its name on the picture of a page.
_STAMP_CHARACTERS = 30
# Word wraps an encrypted file in its old format, which has a stream of this name.
_ENCRYPTED_STREAM = "EncryptedPackage".encode("utf-16-le")
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_SENTENCE_END = re.compile(r"[.!?:。！？][\"'”’)]?$")
_ITEM = re.compile(r"[•◦▪–*-] |\d{1,2}[.)] ")
_BLOCKS = """
    address article aside blockquote br caption dd details div dt figcaption footer form h1 h2 h3
    h4 h5 h6 header hr li main p pre section summary table title tr
""".split()
_BREAK = "\u2029"


def read_document(path: str, data: bytes) -> Document:
    """A library may raise anything on a broken file."""
    match path.rpartition(".")[2].lower():
        case "pdf":
            return _read_pdf(data)
        case "docx":
            return _read_docx(data)
        case "txt":
            return _read_plain(data)
        case _:
            return _document([_html_text(data)])


def _document(pages: list[str], has_pages: bool = False, cause: str = "") -> Document:
    """Marks are read first, since masking may swallow one."""
    if sum(map(len, pages)) > limits.DOCUMENT_CHARACTERS:
        return _TOO_LONG
    pages = [without_control_characters(page).replace("\xad", "") for page in pages]
    text = "\n".join(pages)
    # A secret may go on from one page to the next. Masking keeps every line in its place.
    lines = iter(mask(text).split("\n"))
    masked = ["\n".join(next(lines) for _ in page.split("\n")) for page in pages]
    return Document(masked, has_pages, _is_marked(text), cause, _OCR if cause else "")


def _is_marked(text: str) -> bool:
    """Lines of a document have no sure structure, so a mark on one counts for all."""
    if has_local_only_mark(text):
        return True
    note = parse_note("", text if "private" in text.lower() else "")
    return note.private or any(entry.private for entry in note.entries)


def _read_plain(data: bytes) -> Document:
    try:
        return _document([unstyle(decode(data)).replace("\f", " ")])
    except NotTextError as error:
        return Document(cause=str(error), remedy="Save it as UTF-8")


def _read_docx(data: bytes) -> Document:
    if not data.startswith(b"PK") and _ENCRYPTED_STREAM in data:
        return _ENCRYPTED
    html = mammoth.convert_to_html(
        io.BytesIO(data),
        convert_image=mammoth.images.img_element(lambda _: {}),
        include_embedded_style_map=False,
    ).value
    if not (text := _html_text(html)) and "<img" in html:
        return Document(cause="it has only pictures, as a scan does", remedy=_OCR)
    return _document([text])


def _html_text(html: str | bytes) -> str:
    """Each block is a paragraph, and so is each row of a table. Scripts and styles have no text."""
    soup = BeautifulSoup(html, "html.parser")
    for tag in soup(["nav", "noscript", "svg"]):
        tag.extract()
    for tag in soup(_BLOCKS):
        if not _fills_a_cell(tag):
            tag.insert(0, _BREAK)
            tag.append(_BREAK)
    for tag in soup(["td", "th"]):
        tag.append(" | ")
    blocks = (" ".join(block.split()).strip("| ") for block in soup.get_text().split(_BREAK))
    return "\n\n".join(filter(None, blocks))


def _fills_a_cell(tag: Tag) -> bool:
    is_in_cell = tag.name == "p" and tag.parent is not None and tag.parent.name in ("td", "th")
    return is_in_cell and not (tag.find_previous_sibling() or tag.find_next_sibling())


def _read_pdf(data: bytes) -> Document:
    try:
        pdf = pdfium.PdfDocument(data)
    except pdfium.PdfiumError as error:
        if error.err_code in (pdfium.raw.FPDF_ERR_PASSWORD, pdfium.raw.FPDF_ERR_SECURITY):
            return _ENCRYPTED
        raise
    pages, scans, size = [], 0, 0
    for page in pdf:
        # PDFium puts this character where it has joined a word that was hyphenated.
        text = page.get_textpage().get_text_range().replace("\ufffe", "").strip()
        pictures = page.get_objects([pdfium.raw.FPDF_PAGEOBJ_IMAGE])
        scans += len(text) < _STAMP_CHARACTERS and any(True for _ in pictures)
        pages.append(_paragraphs(text.translate(_LIGATURES).splitlines()))
        page.close()
        if (size := size + len(text)) > limits.DOCUMENT_CHARACTERS:
            return _TOO_LONG
    if not size:
        return Document(cause="it has no text, so it is probably scanned", remedy=_OCR)
    cause = f"the pages that are scanned, {scans} of {len(pages)}"
    return _document(pages, has_pages=True, cause=cause if 2 * scans >= len(pages) else "")


def _paragraphs(printed: Iterable[str]) -> str:
    """A PDF has only lines. One that is nearly as long as the page's longest ones was wrapped."""
    lines = [line for line in (" ".join(line.split()) for line in printed) if line]
    full = sorted(map(len, lines))[len(lines) * 9 // 10] if lines else 0
    parts = []
    for line, following in zip(lines, [*lines[1:], ""], strict=False):
        if _SENTENCE_END.search(line):
            is_wrapped = len(line) > 0.9 * full
        else:
            is_wrapped = len(line) > 0.75 * full or following[:1].islower()
        parts += [line, " " if is_wrapped and not _ITEM.match(following) else "\n\n"]
    return "".join(parts[:-1])
