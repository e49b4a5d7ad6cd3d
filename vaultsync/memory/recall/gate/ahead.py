"""Has MiniLM read the vault before any message needs that, so that no message waits for it."""

import threading
import time

import numpy as np

from vaultsync.index.catalog import Catalog
from vaultsync.memory.recall.gate.passages import context_passage, own_passage

# After this long the caller looks at the vault again, for what has been said meanwhile.
_SECONDS = 10.0
_AT_ONCE = 50


def encode_ahead(catalog: Catalog, stop: threading.Event) -> bool:
    """The latest notes first. Says whether all are done."""
    view, sentences, until = catalog.view, catalog.sentences, time.monotonic() + _SECONDS
    if not sentences.is_available():
        return True
    versions = view.versions()
    for path in sorted(sentences.unfinished(versions), key=view.modified, reverse=True):
        if time.monotonic() > until:
            return False
        rows = view.rows_in(path)
        rows = rows[view.recallable[rows]]
        openings = rows[np.unique(view.exchanges(rows), return_index=True)[1]]
        own = (own_passage(view, row) for row in rows.tolist())
        contexts = filter(None, (context_passage(view, row) for row in openings.tolist()))
        passages = list({*own, *contexts})
        for at in range(0, len(passages), _AT_ONCE):
            if stop.is_set():
                return False
            sentences.of(passages[at : at + _AT_ONCE])
        sentences.finish(path, versions[path], passages)
    return True
