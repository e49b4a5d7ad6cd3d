"""Runs the rules over a vault, and mends what is mechanical through the one write path."""

from vaultsync.checking.dating import date_daily_lines
from vaultsync.checking.fixing import fix
from vaultsync.checking.hand_edits import move_hand_edits
from vaultsync.checking.report import check, problems

__all__ = ["check", "date_daily_lines", "fix", "move_hand_edits", "problems"]
