"""The task board: tasks, nodes, workers, drafts, decisions, and the views made from them."""
