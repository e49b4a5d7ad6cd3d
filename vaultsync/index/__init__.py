"""Everything derived from the notes: postings (Whoosh), vectors (model2vec), graph (NetworkX).

`Index` keeps the shards on disk in step with the files. A read gets an `IndexReader` for one
audience, which holds a `View` (the rows that this audience may see), the `EntityNames` and the
`Graph`. Nothing reads a shard except through a view.
"""
