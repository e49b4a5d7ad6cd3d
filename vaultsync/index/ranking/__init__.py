"""Orders rows for a query: `keywords` scores them all by BM25, `signals` picks the candidates and
describes each in numbers, and `rank` weighs those."""
