"""Everything derived from the notes: postings (Whoosh), vectors (model2vec), graph (NetworkX).

`index.Index` keeps immutable shards on disk in step with the files, and hands out a `view.View`
of them for one audience. Search, the roster of entities and the graph read only from a view.
"""

import warnings

# Whoosh predates these warnings, which Python prints the first time it compiles the package.
warnings.filterwarnings("ignore", category=SyntaxWarning, module=r".*whoosh")
warnings.filterwarnings("ignore", category=DeprecationWarning, module=r".*whoosh")
