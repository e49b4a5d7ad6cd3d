"""The secrets in a note. They are found one layer down, where chat is searched for them too."""

from vaultsync.statements.secrets import MASK, NOT_A_SECRET, Secret, find_secrets, mask

__all__ = ["MASK", "NOT_A_SECRET", "Secret", "find_secrets", "mask"]
