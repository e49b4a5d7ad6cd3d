"""The job `finance`: each ticker's price and new headlines, as a note and as a message."""

import logging
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from vaultsync.errors import VaultError, os_errors_explained
from vaultsync.feeds.finance.market_report import UNKNOWN, Report, Row, as_message, with_section
from vaultsync.feeds.finance.report_history import Ledger, load_ledger
from vaultsync.feeds.finance.yahoo import fetch
from vaultsync.jobs.owner_chat import send_to_owner
from vaultsync.net.telegram_message import as_plain_text
from vaultsync.session.call import Call
from vaultsync.session.job_result import JobChange
from vaultsync.settings.config import SETTINGS_FILE, Settings
from vaultsync.settings.device import load_device

_log = logging.getLogger("vaultsync")


def finance(call: Call, dry_run: bool) -> list[JobChange]:
    # `status` loads this module, and should not wait for the lexicon to compile.
    from vaultsync.feeds.finance.mood import judged

    ledger, device = load_ledger(_file(call), call.now), load_device()
    with call.session.released():
        fetched = ledger.unreported(fetch(call.settings.finance.tickers, device.yahoo, call.now))
        news = list(filter(ledger.is_news, fetched))
        rows, notice = judged(news, device.llm)
    if notice:
        _log.warning("%s The word list judges the headlines instead.", notice)
    for ticker in (row.ticker for row in fetched if row.price_failure == UNKNOWN):
        _log.warning("Yahoo does not know %s. Mend finance.tickers in %s.", ticker, SETTINGS_FILE)
    # With no news it is only shown, in a dry run.
    shown = rows or tuple(fetched)
    report = Report(call.now.date(), f"{call.now:%H:%M}", ledger.reports + 1, shown, notice)
    if news:
        ledger.add(report)
    if dry_run:
        return _planned(call, ledger, report)
    # From here on the report outlives any failure, so its headlines can count as reported.
    ledger.save(_file(call))
    changes, failures = [], []
    for waiting in list(ledger.unwritten):
        try:
            changes.append(_write(call, ledger, waiting))
        except VaultError as error:
            failures.append(str(error))
    try:
        changes += _send(call, ledger)
    except VaultError as error:
        failures.append(str(error))
    if failures := failures + _unfetched(fetched):
        raise VaultError("\n".join(failures))
    return changes


def lacks(settings: Settings) -> str:
    if settings.finance.tickers:
        return ""
    example = "finance: {tickers: [AAPL, SAP.DE]}"
    return f"No ticker is tracked. Add `{example}` to {SETTINGS_FILE}, with your own symbols."


def _file(call: Call) -> Path:
    return call.session.repo.state_dir / "finance.json"


def _path(call: Call, report: Report) -> str:
    """Not the bare date, which a link to the daily note would then match too."""
    return f"{call.settings.layout.personal}/Finance/markets-{report.day}.md"


def _planned(call: Call, ledger: Ledger, report: Report) -> list[JobChange]:
    def shown(verb: str, it: Report) -> JobChange:
        text = as_plain_text(as_message(it, call.settings.finance.headlines))
        return JobChange(verb, _path(call, it), f"{_counted(it)}\n\n{text}\n")

    waiting = [it for it in ledger.unwritten if it not in ledger.unsent]
    changes = [JobChange("write", _path(call, it), _counted(it)) for it in waiting]
    changes += [shown("report", it) for it in ledger.unsent]
    return changes if report in ledger.unsent else [*changes, shown("not repeat", report)]


def _write(call: Call, ledger: Ledger, report: Report) -> JobChange:
    path = _path(call, report)
    with os_errors_explained():
        saved = call.write({path: partial(with_section, report=report)}, f"finance: {report.day}")
    if saved.held:
        _log.warning("Saved, but not committed yet: %s", saved.held)
    ledger.unwritten.remove(report)
    ledger.save(_file(call))
    return JobChange("write", path, _counted(report))


def _send(call: Call, ledger: Ledger) -> Iterator[JobChange]:
    for report in list(ledger.unsent):
        message = as_message(report, call.settings.finance.headlines)
        has_chat = send_to_owner(call, f"finance:{report.day}:{report.mark}", message)
        ledger.unsent.remove(report)
        ledger.save(_file(call))
        if has_chat:
            yield JobChange("send", _path(call, report), f"{_counted(report)}, to Telegram")


def _counted(report: Report) -> str:
    tickers, headlines = len(report.rows), sum(len(row.headlines or ()) for row in report.rows)
    return f"{tickers} ticker{'s' * (tickers != 1)}, {headlines} headline{'s' * (headlines != 1)}"


def _unfetched(rows: list[Row]) -> list[str]:
    """A symbol that Yahoo does not know is left out: no later try would mend that."""
    causes: dict[str, list[str]] = {}
    for row in rows:
        if row.failure and row.price_failure != UNKNOWN:
            causes.setdefault(row.failure, []).append(row.ticker)
    return [
        f"Could not fetch all of {', '.join(tickers)}: Yahoo {cause}."
        for cause, tickers in causes.items()
    ]
