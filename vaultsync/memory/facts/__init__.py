"""Facts: lines that expire, get promoted, supersede each other, and are encrypted if personal.

`fact_set` decides which hold today. To change them, `fact_changes` or `upkeep` fills in a
`fact_plan`, which `fact_writes` commits.
"""
