"""This device's record of what was reported, and of the reports not yet written or sent."""

from dataclasses import asdict, dataclass, field, replace
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.feeds.feed_items import from_json
from vaultsync.feeds.finance.market_report import Report, Row

_FILE = "finance.json"
_KEPT = timedelta(days=60)
_WORTH_SENDING = timedelta(days=7)


@dataclass
class ReportHistory:
    """`reported` maps a headline's keys to the day it was last seen. `reports` counts the
    reports of `day`, and `covered` lists what they held, such as `AAPL price`."""

    day: str
    reports: int = 0
    covered: list[str] = field(default_factory=list)
    reported: dict[str, str] = field(default_factory=dict)
    unwritten: list[Report] = field(default_factory=list)
    unsent: list[Report] = field(default_factory=list)

    def unreported(self, rows: list[Row]) -> list[Row]:
        """Drops the reported headlines. A story on several tickers goes under the first."""
        taken: set[str] = set()
        kept = []
        for row in rows:
            new = []
            for headline in row.headlines or ():
                if not headline.keys.isdisjoint(self.reported):
                    self.reported.update(dict.fromkeys(headline.keys, self.day))
                elif headline.keys.isdisjoint(taken):
                    taken |= headline.keys
                    new.append(headline)
            kept.append(row if row.headlines is None else replace(row, headlines=tuple(new)))
        return kept

    def is_news(self, row: Row) -> bool:
        """Tells whether it holds anything that the day's earlier reports lacked."""
        return bool(row.headlines or _coverage(row).difference(self.covered))

    def add(self, report: Report) -> None:
        keys = (
            key for row in report.rows for headline in row.headlines or () for key in headline.keys
        )
        self.reported.update(dict.fromkeys(keys, self.day))
        self.covered = sorted(set(self.covered).union(*map(_coverage, report.rows)))
        self.reports += 1
        self.unwritten.append(report)
        self.unsent.append(report)

    def save(self, state_dir: Path) -> None:
        write_state(state_dir / _FILE, asdict(self), str)


def _coverage(row: Row) -> set[str]:
    parts = {"named": True, "price": row.quote is not None, "news": row.headlines is not None}
    return {f"{row.ticker} {part}" for part, is_there in parts.items() if is_there}


def load_history(state_dir: Path, today: date) -> ReportHistory:
    """A damaged file counts as a missing one. At worst, a week's headlines are reported again."""
    return read_state(
        state_dir / _FILE, lambda stored: _parse(stored, today), ReportHistory(str(today))
    )


def _parse(stored: Any, today: date) -> ReportHistory:
    history: ReportHistory = from_json(ReportHistory, stored)
    oldest = str(today - _KEPT)
    history.reported = {key: day for key, day in history.reported.items() if day >= oldest}
    history.unsent = [report for report in history.unsent if today - report.day <= _WORTH_SENDING]
    if history.day != str(today):
        history.day, history.reports, history.covered = str(today), 0, []
    return history
