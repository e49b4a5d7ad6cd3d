"""What comes back through the hooks of a conversation in German or Russian.

python benchmarks/languages.py

It plays 16 exchanges, asks about each in a new conversation, and sends 16 messages that need no
memory. They are model-written and model-labelled, and nothing was fitted on them.
"""

import logging
import os
import tempfile
from collections import Counter

from life_stories import OWN_LIVES, own_lives
from lives import of_life

if __name__ == "__main__":
    # Each new vault would ask for a backup of its key.
    logging.disable(logging.WARNING)
    with tempfile.TemporaryDirectory() as folder:
        os.environ["XDG_CONFIG_HOME"] = folder
        for life in own_lives(OWN_LIVES.with_name("languages")):
            for languages in ([], [life.name, "en"]):
                results = list(of_life(life, languages))
                held = Counter(kind for kind, value in results if value)
                asked = Counter(kind for kind, _ in results)
                cells = (f"{kind} {held[kind]} of {asked[kind]}" for kind in ("one", "silent"))
                print(life.name, f"languages: {languages}", *cells, sep="  ")
