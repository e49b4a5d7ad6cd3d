import codecs
import sys

import mistune
import pytest

from tests.helpers import files
from vaultsync.errors import VaultError
from vaultsync.notes.parse import parse_note
from vaultsync.settings.config import parse_settings
from vaultsync.settings.device import config_file

NOTE = "Personal/Finance/markets-2031-03-20.md"
BEATS, CUTS = "Acme beats estimates", "Bolt cuts its dividend"
TABLE = "Ticker  Price        Day\nACME   102.00 USD +2.00%\nBOLT    47.50 EUR -5.00%"


@pytest.fixture
def at(monkeypatch):
    return lambda moment: monkeypatch.setenv("VAULTSYNC_NOW", f"2031-03-{moment}")


@pytest.fixture
def vault(vault_of, yahoo, telegram, at):
    at("20T09:00")
    telegram.configure(yahoo.settings())
    yahoo.list("ACME", [100, 102], BEATS)
    yahoo.list("BOLT", [50, 47.5], CUTS, currency="EUR", zone="Europe/Berlin")
    return vault_of({}, "model: none\ntimezone: Asia/Tokyo\nfinance: {tickers: [acme, BOLT]}")


@pytest.fixture
def run(vault, cli):
    return lambda *options, code=0: cli(vault, "run", "finance", *options, code=code).output


def note(vault):
    return (vault.root / NOTE).read_text("utf-8")


def track(vault, tickers):
    settings = f"format: 1\nmodel: none\nfinance: {{tickers: [{tickers}]}}"
    (vault.root / "vaultsync.yaml").write_text(settings)


def job_problems(vault):
    return [problem.message for problem in vault.status().problems if problem.kind == "job"]


def test_a_morning(vault, run, telegram, git):
    run()
    assert telegram.texts == [
        f"Markets, Thu 20 Mar\n{TABLE}\n\nACME\n▲ bullish: {BEATS}\n\nBOLT\n▼ bearish: {CUTS}"
    ]
    assert f"<pre>{TABLE}</pre>" in telegram.sent[0].html
    assert "| BOLT | 47.50 | EUR | -5.00% | 50.00 |" in note(vault)
    assert f"- Bullish: [{BEATS}](https://news.example/ACME-0.html) (Wire)" in note(vault)
    last = git(vault.root, "show", "--name-only", "--format=%s").split()
    assert last == ["finance:", "2031-03-20", NOTE]
    assert git(vault.root, "status", "--porcelain") == ""


def test_a_dry_run_shows_the_table_and_changes_nothing(vault, run, telegram):
    before = files(vault.root)
    assert TABLE in run("--dry-run")
    assert (files(vault.root), telegram.sent) == (before, [])
    run()
    assert BEATS in telegram.texts[0]
    assert TABLE in (again := run("--dry-run")) and "would not repeat" in again


def test_a_headline_is_reported_once(vault, run, yahoo, telegram, at):
    run()
    first = note(vault)
    assert run() == "Nothing to do.\n"
    assert (note(vault), len(telegram.sent)) == (first, 1)
    at("21T09:00")
    yahoo.publish("BOLT", BEATS.upper() + "!")
    yahoo.publish("BOLT", "Retitled", canonicalUrl="https://news.example/BOLT-0.html?utm_source=x")
    run()
    assert telegram.texts[1].endswith("ACME\nNothing new.\n\nBOLT\nNothing new.")


def test_a_story_about_two_tickers_goes_under_the_first(vault, run, yahoo, telegram):
    yahoo.publish("BOLT", BEATS)
    run()
    assert (telegram.texts[0].count(BEATS), note(vault).count(BEATS)) == (1, 1)


def test_the_note_has_the_headlines_that_the_message_leaves_out(vault, run, yahoo, telegram):
    yahoo.list("ACME", [1, 2], *(f"Story {n}" for n in range(12)))
    run()
    assert "Story 4\n7 more in the note." in telegram.texts[0]
    assert note(vault).count("Story") == 12
    assert vault.run("finance").changes == []


@pytest.mark.parametrize(
    "saved",
    [
        lambda text: text.encode(),
        lambda text: codecs.BOM_UTF8 + text.replace("\n", "\r\n").encode(),
        lambda text: text.encode("utf-16"),
    ],
)
def test_an_update_keeps_what_was_typed(vault, run, yahoo, telegram, at, saved):
    run()
    typed = saved(note(vault) + "\nSell half in June.")
    (vault.root / NOTE).write_bytes(typed)
    at("20T14:00")
    yahoo.publish("BOLT", "Bolt wins award")
    run()
    data = (vault.root / NOTE).read_bytes()
    assert data.startswith(typed)
    text = data.decode("utf-16" if data.startswith(codecs.BOM_UTF16) else "utf-8")
    assert text.splitlines().count("## 14:00, update 1") == 1 and "Bolt wins award" in text
    assert "update" in telegram.texts[1] and "ACME" not in telegram.texts[1]


def test_could_not_fetch_is_told_and_made_up_for(vault, run, yahoo, telegram, at):
    yahoo.faults = {("chart", "BOLT"): 429, ("news", "BOLT"): 500}
    assert "BOLT: Yahoo is limiting requests" in run(code=1)
    for text in (telegram.texts[0], note(vault)):
        assert "Could not fetch the price: Yahoo is limiting requests (429)." in text
        assert "Could not fetch headlines: Yahoo answered 500." in text
        assert BEATS in text and "Nothing new" not in text
    run(code=1)
    assert len(telegram.sent) == 1 and "BOLT" in job_problems(vault)[0]
    yahoo.faults.clear()
    run()
    assert "47.50" in telegram.texts[1] and CUTS in telegram.texts[1]
    assert job_problems(vault) == []


def test_an_unknown_symbol_an_empty_list_and_an_old_price(vault, yahoo, telegram, caplog):
    track(vault, "ACME, NOPE")
    yahoo.list("ACME", [1, 2], last="2031-03-14")
    vault.run("finance")
    assert (
        "ACME\nLast traded on 2031-03-14.\nCould not fetch headlines: Yahoo sent an empty list.\n\n"
        "NOPE\nCould not fetch the price: Yahoo does not know this symbol."
    ) in telegram.texts[0]
    assert "NOPE. Mend finance.tickers" in caplog.text


@pytest.mark.parametrize("later", ["20T09:30", "21T09:00"])
def test_headlines_outlive_a_failure_to_send(vault, run, yahoo, telegram, at, later):
    telegram.fail(*[500] * 20)
    run(code=1)
    assert telegram.sent == [] and BEATS in note(vault)
    telegram.answers.clear()
    at(later)
    yahoo.list("ACME", [100, 102])
    run()
    run()
    assert "".join(telegram.texts).count(BEATS) == 1
    notes = (vault.root / NOTE).parent.iterdir()
    assert "".join(file.read_text() for file in notes).count(BEATS) == 1


def test_only_the_missing_part_is_sent_again(vault, run, yahoo, telegram):
    track(vault, "ACME, BOLT, COG, DYN")
    names = ("ACME", "BOLT", "COG", "DYN")
    for name in names:
        yahoo.list(name, [1, 2], *(f"{name}{n} {'word ' * 55}" for n in range(5)))
    telegram.fail(200, *[500] * 20)
    run(code=1)
    assert len(telegram.sent) == 1
    telegram.answers.clear()
    run()
    whole = "".join(telegram.texts)
    assert {whole.count(f"{name}{n} ") for name in names for n in range(5)} == {1}


def test_a_note_that_cannot_be_written_stops_no_message(vault, run, telegram):
    (vault.root / NOTE).mkdir(parents=True)
    assert NOTE in run(code=1)
    (vault.root / NOTE).rmdir()
    run()
    assert BEATS in note(vault) and len(telegram.sent) == 1


def test_without_telegram_there_is_the_note(vault, yahoo, telegram):
    config_file().write_text(yahoo.settings())
    assert [change.action for change in vault.run("finance").changes] == ["write"]
    telegram.configure(yahoo.settings())
    assert vault.run("finance").changes == []


@pytest.mark.parametrize("damage", ["", "[]", '{"unsent": [{}], "reported": 1}'])
def test_a_damaged_ledger_loses_no_headline(vault, run, yahoo, telegram, damage):
    run()
    (ledger,) = vault.root.rglob("finance.json")
    ledger.write_text(damage)
    yahoo.publish("ACME", "Acme wins award")
    run()
    assert "Acme wins award" in telegram.texts[1] and "Acme wins award" in note(vault)


def test_feed_text_stays_text(vault, run, yahoo, telegram):
    title = "<b>A</b> & ![x](y) #work ${1+1} <!-- %% a|b [due: 2031-04-01] k:: v `c"
    key = "ghp_" + "a1B2c3" * 6
    url = 'https://news.example/a)"><i>?q=${x}&r=%%'
    yahoo.list(
        "ACME", [1, 2], f"Leak of {key}", "[[Plans]]\n# Heading\n- [ ] Sell", currency="<|#a"
    )
    yahoo.publish("ACME", title, canonicalUrl=url, provider={"displayName": "#private <hr>"})
    run()
    assert title in telegram.texts[0] and key not in telegram.texts[0] + note(vault)
    assert not any(text in note(vault) for text in ("${", "<", "%%", "[[", "![", "::"))
    entries = parse_note(NOTE, note(vault)).entries
    assert not any(
        entry.tags or entry.attributes or entry.task or entry.private for entry in entries
    )
    assert sum(entry.kind == "heading" for entry in entries) == 4
    assert mistune.html(note(vault)).count("<a ") == 4


def test_the_model_judges_when_there_is_one(llm_server, run, yahoo, telegram):
    telegram.configure(f"{yahoo.settings()}llm: {{url: '{llm_server.url}', model: tiny-chat}}")
    llm_server.say({"moods": ["neutral"]})
    llm_server.say({"moods": ["bullish"]})
    run()
    assert f"neutral: {BEATS}" in telegram.texts[0] and f"bullish: {CUTS}" in telegram.texts[0]


@pytest.mark.parametrize("reply", ["Sure!", {"moods": []}, {"moods": ["<b>buy</b>"]}])
def test_the_lexicon_stands_in_for_a_failing_model(llm_server, run, yahoo, telegram, reply):
    telegram.configure(f"{yahoo.settings()}llm: {{url: '{llm_server.url}', model: tiny-chat}}")
    llm_server.say(reply)
    run()
    assert f"bearish: {CUTS}" in telegram.texts[0] and "model failed" in telegram.texts[0]
    assert len(llm_server.requests) == 1


def test_it_is_due_on_weekdays_from_nine_in_the_vaults_zone(vault, run, at):
    def is_due(moment):
        at(moment)
        return "finance" in vault.due_jobs()

    moments = ("19T23:59+00:00", "20T00:00+00:00", "22T10:00", "23T10:00", "24T09:00")
    assert list(map(is_due, moments)) == [False, True, False, False, True]
    run()
    assert list(map(is_due, ("24T18:00", "25T09:00"))) == [False, True]


def test_a_failed_run_is_tried_four_times_a_day(vault, run, yahoo, telegram, at):
    yahoo.faults["chart", "ACME"], tried = 429, []
    for moment in ("09:00", "09:01", "09:30", "09:59", "10:00", "10:30", "11:00", "20:00"):
        at(f"20T{moment}")
        if "finance" in vault.due_jobs():
            run(code=1)
            tried.append(moment)
    assert (tried, len(telegram.sent)) == (["09:00", "09:30", "10:00", "10:30"], 1)
    track(vault, "")
    run(code=1)
    assert job_problems(vault) == []


def test_with_no_tickers_it_says_what_to_set(vault, run, yahoo):
    track(vault, "")
    assert "finance" not in vault.due_jobs()
    assert "finance: {tickers: [" in run(code=1)
    assert (job_problems(vault), yahoo.paths) == ([], [])


def test_without_the_extra_it_is_named(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "yfinance", None)
    assert "'.[finance]'" in run(code=1)


def test_tickers_are_read_as_people_type_them():
    settings = parse_settings("finance:\n  tickers: [on, 0700.hk, ^GSPC, ON, 7203]")
    assert settings.finance.tickers == ("ON", "0700.HK", "^GSPC", "7203")


@pytest.mark.parametrize("tickers", ["AAPL, MSFT", "[../x]", "[$AAPL]", "{AAPL: 3}", "['']"])
def test_what_is_no_symbol_is_refused(tickers):
    with pytest.raises(VaultError, match=r"finance\.tickers cannot be.*such as \[AAPL"):
        parse_settings(f"finance:\n  tickers: {tickers}")
