"""Merges tasks between devices by their uid, since two devices may have used one number."""

from vaultsync.work.tasks.merging.trees import merged_with_tasks

__all__ = ["merged_with_tasks"]
