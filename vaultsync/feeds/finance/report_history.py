"""This device's record of what was reported, and of the reports that are still on their way."""

from dataclasses import asdict, dataclass, field, replace
from datetime import date, datetime, timedelta
from pathlib import Path
from typing import Any

from vaultsync.disk.state_files import read_state, write_state
from vaultsync.feeds.finance.market_report import Headline, Quote, Report, Row

_KEPT = timedelta(days=60)
_WORTH_SENDING = timedelta(days=7)


@dataclass
class Ledger:
    """`reported` maps a headline's keys to the day it was last seen. `reports` and `covered` are
    those of `day` alone."""

    day: str
    reports: int = 0
    covered: list[str] = field(default_factory=list)
    reported: dict[str, str] = field(default_factory=dict)
    unwritten: list[Report] = field(default_factory=list)
    unsent: list[Report] = field(default_factory=list)

    def unreported(self, rows: list[Row]) -> list[Row]:
        """A story that names several tickers goes under the first."""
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
        """Whether it holds anything that the day's earlier reports lacked."""
        return bool(row.headlines or _covers(row).difference(self.covered))

    def add(self, report: Report) -> None:
        keys = (key for row in report.rows for it in row.headlines or () for key in it.keys)
        self.reported.update(dict.fromkeys(keys, self.day))
        self.covered = sorted(set(self.covered).union(*map(_covers, report.rows)))
        self.reports += 1
        self.unwritten.append(report)
        self.unsent.append(report)

    def save(self, file: Path) -> None:
        write_state(file, asdict(self), str)


def _covers(row: Row) -> set[str]:
    parts = {"named": True, "price": row.quote is not None, "news": row.headlines is not None}
    return {f"{row.ticker} {part}" for part, is_there in parts.items() if is_there}


def load_ledger(file: Path, now: datetime) -> Ledger:
    """At worst, a damaged one has a week's headlines told again."""
    today = now.date()
    return read_state(file, lambda stored: _ledger(stored, today), Ledger(str(today)))


def _ledger(stored: dict[str, Any], today: date) -> Ledger:
    oldest, unsent = str(today - _KEPT), map(_report, stored["unsent"])
    ledger = Ledger(
        str(today),
        reported={key: day for key, day in stored["reported"].items() if day >= oldest},
        unwritten=list(map(_report, stored["unwritten"])),
        unsent=[report for report in unsent if today - report.day <= _WORTH_SENDING],
    )
    if stored["day"] == ledger.day:
        ledger.reports = int(stored["reports"])
        ledger.covered = list(map(str, stored["covered"]))
    return ledger


def _report(stored: dict[str, Any]) -> Report:
    rows = tuple(map(_row, stored["rows"]))
    day = date.fromisoformat(stored["day"])
    return Report(day, stored["time"], stored["number"], rows, stored["notice"])


def _row(stored: dict[str, Any]) -> Row:
    if quote := stored["quote"]:
        stored["quote"] = Quote(**quote | {"day": date.fromisoformat(quote["day"])})
    if stored["headlines"] is not None:
        stored["headlines"] = tuple(Headline(**it) for it in stored["headlines"])
    return Row(**stored)
