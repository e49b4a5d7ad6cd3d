"""The board: tasks, nodes, workers' runs, drafts, decisions, and the views made from them.

Tasks and nodes have a package each. Workers, drafts and decisions have a module each, which holds
the type, its operations and its part of `Vault`.
"""
