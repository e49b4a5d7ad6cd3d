"""Tells from its name whether a file is Markdown, or a document whose text can be searched."""

MARKDOWN = (".md", ".markdown")
DOCUMENTS = (".pdf", ".docx", ".html", ".htm", ".txt")


def is_markdown(path: str) -> bool:
    return path.lower().endswith(MARKDOWN)


def is_document(path: str) -> bool:
    """While Word has `Lease.docx` open, it keeps a lock file `~$ease.docx` beside it."""
    return path.lower().endswith(DOCUMENTS) and "/~$" not in f"/{path}"
