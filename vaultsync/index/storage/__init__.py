"""The index on disk: immutable shards, and a manifest that says which shard holds each note.

An update writes one new shard and swaps the manifest, so readers need no lock and a crash leaves
the old index whole.
"""
