"""Postings in Whoosh, read a block at a time: its own searcher is too slow for every message."""

from pathlib import Path
from typing import Literal

from whoosh import fields, formats
from whoosh.analysis import IDAnalyzer
from whoosh.filedb.filestore import FileStorage

TextField = Literal["words", "tags"]


class TextWriter:
    """Documents are numbered in the order they are added."""

    def __init__(self, folder: Path) -> None:
        # Unless a field is scorable, Whoosh looks on disk for its lengths at every posting.
        schema = fields.Schema(
            words=fields.FieldType(formats.Frequency(), IDAnalyzer(), scorable=True),
            tags=fields.FieldType(formats.Existence(), IDAnalyzer(), scorable=True),
        )
        self._writer = FileStorage(str(folder)).create_index(schema).writer(limitmb=128)

    def add(self, terms: list[str], tags: list[str]) -> None:
        self._writer.add_document(words=terms, tags=tags)

    def finish(self) -> None:
        self._writer.commit()


class TextReader:
    def __init__(self, folder: Path) -> None:
        self._reader = FileStorage(str(folder), readonly=True).open_index().reader()

    def postings(self, field: TextField, term: str) -> tuple[list[int], list[float]]:
        """The documents that hold the term, ascending, and how often each does."""
        documents: list[int] = []
        counts: list[float] = []
        if (field, term) in self._reader:
            matcher = self._reader.postings(field, term)
            while matcher.is_active():
                if hasattr(matcher, "_read_ids"):
                    matcher._read_ids()
                    matcher._read_weights()
                    documents += matcher._ids
                    counts += matcher._weights
                    matcher._next_block()
                else:
                    documents.append(matcher.id())
                    counts.append(matcher.weight())
                    matcher.next()
        return documents, counts
