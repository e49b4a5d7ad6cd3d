"""The job `finance`: each ticker's price and new headlines, as a note and as a message."""

import logging
from collections.abc import Iterator
from functools import partial

from vaultsync.errors import VaultError, os_errors_explained
from vaultsync.feeds.finance.market_report import UNKNOWN, Report, Row, as_message, with_section
from vaultsync.feeds.finance.report_history import ReportHistory, load_history
from vaultsync.feeds.finance.yahoo import fetch
from vaultsync.jobs.owner_chat import send_to_owner
from vaultsync.language.wording import count_of
from vaultsync.net.telegram_message import as_plain_text
from vaultsync.session.call import Call
from vaultsync.session.job_result import JobChange
from vaultsync.settings.config import SETTINGS_FILE, Settings
from vaultsync.settings.device import load_device

_log = logging.getLogger("vaultsync")


def finance(call: Call, dry_run: bool) -> list[JobChange]:
    # `status` loads this module, and should not wait for the word lists to compile.
    from vaultsync.feeds.finance.mood import with_moods

    state_dir = call.session.repo.state_dir
    history, device = load_history(state_dir, call.now.date()), load_device()
    with call.session.released():
        fetched = history.unreported(fetch(call.settings.finance.tickers, device.yahoo, call.now))
        news = list(filter(history.is_news, fetched))
        rows, notice = with_moods(news, device.llm)
    if notice:
        _log.warning("%s The word list judges the headlines instead.", notice)
    for ticker in (row.ticker for row in fetched if row.price_failure == UNKNOWN):
        _log.warning("Yahoo does not know %s. Mend finance.tickers in %s.", ticker, SETTINGS_FILE)
    # A report with no news is neither written nor sent, but a dry run shows it.
    shown = rows or tuple(fetched)
    report = Report(call.now.date(), f"{call.now:%H:%M}", history.reports + 1, shown, notice)
    if news:
        history.add(report)
    if dry_run:
        return _dry_run_changes(call, history, report)
    # From here on the report outlives any failure, so its headlines can count as reported.
    history.save(state_dir)
    changes, failures = [], []
    for waiting in list(history.unwritten):
        try:
            changes.append(_write(call, history, waiting))
        except VaultError as error:
            failures.append(str(error))
    try:
        changes += _send(call, history)
    except VaultError as error:
        failures.append(str(error))
    if failures := failures + _fetch_failures(fetched):
        raise VaultError("\n".join(failures))
    return changes


def missing_tickers(settings: Settings) -> str:
    if settings.finance.tickers:
        return ""
    example = "finance: {tickers: [AAPL, SAP.DE]}"
    return f"No ticker is tracked. Add `{example}` to {SETTINGS_FILE}, with your own symbols."


def _note_path(call: Call, report: Report) -> str:
    """The name is more than the date, or a link to the daily note would match it too."""
    return f"{call.settings.layout.personal}/Finance/markets-{report.day}.md"


def _dry_run_changes(call: Call, history: ReportHistory, report: Report) -> list[JobChange]:
    def preview(verb: str, pending: Report) -> JobChange:
        text = as_plain_text(as_message(pending, call.settings.finance.headlines))
        return JobChange(verb, _note_path(call, pending), f"{_summary(pending)}\n\n{text}\n")

    unwritten = [other for other in history.unwritten if other not in history.unsent]
    changes = [JobChange("write", _note_path(call, other), _summary(other)) for other in unwritten]
    changes += [preview("report", pending) for pending in history.unsent]
    return changes if report in history.unsent else [*changes, preview("not repeat", report)]


def _write(call: Call, history: ReportHistory, report: Report) -> JobChange:
    path = _note_path(call, report)
    with os_errors_explained():
        saved = call.write({path: partial(with_section, report=report)}, f"finance: {report.day}")
    if saved.held:
        _log.warning("Saved, but not committed yet: %s", saved.held)
    history.unwritten.remove(report)
    history.save(call.session.repo.state_dir)
    return JobChange("write", path, _summary(report))


def _send(call: Call, history: ReportHistory) -> Iterator[JobChange]:
    for report in list(history.unsent):
        message = as_message(report, call.settings.finance.headlines)
        has_chat = send_to_owner(call, f"finance:{report.day}:{report.fingerprint}", message)
        history.unsent.remove(report)
        history.save(call.session.repo.state_dir)
        if has_chat:
            yield JobChange("send", _note_path(call, report), f"{_summary(report)}, to Telegram")


def _summary(report: Report) -> str:
    headlines = sum(len(row.headlines or ()) for row in report.rows)
    return f"{count_of(len(report.rows), 'ticker')}, {count_of(headlines, 'headline')}"


def _fetch_failures(rows: list[Row]) -> list[str]:
    """A symbol that Yahoo does not know is left out: no later try would change that."""
    causes: dict[str, list[str]] = {}
    for row in rows:
        if row.failure and row.price_failure != UNKNOWN:
            causes.setdefault(row.failure, []).append(row.ticker)
    return [
        f"Could not fetch all of {', '.join(tickers)}: Yahoo {cause}."
        for cause, tickers in causes.items()
    ]
