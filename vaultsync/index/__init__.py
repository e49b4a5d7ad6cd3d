"""Everything derived from the notes: postings (Whoosh), vectors (model2vec), graph (NetworkX).

`index.Index` keeps immutable shards on disk in step with the files, and hands out a `view.View`
of them for one audience. Search, the roster of entities and the graph read only from a view.
"""
