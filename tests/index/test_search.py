import unicodedata
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from vaultsync import VaultError, limits

pytestmark = pytest.mark.usefixtures("on_thursday")

FILLER = "The path runs along the old wall and past the pond. "
NOTES = {
    "Daily/2030-03-12.md": "- Serviced the boiler\n",
    "Daily/2031-01-09.md": "- Serviced the boiler\n- Bought a valve for the pressure washer\n",
    "Daily/2031-03-04.md": "- Serviced the boiler #home/heating\n- Renewed the car insurance\n",
    "Daily/2031-03-18.md": "## Log\n\n- [[Tom Okafor|Tom]] fitted a pressure valve #home #paid\n",
    "Daily extra/a.md": "Boiler manual, second copy\n",
    "People/Tom Okafor.md": "Heating engineer.\n",
    "Gear/Rain Gauge 2.1.md": "---\naliases: [Pluviometer]\n---\nEmpty it on Sundays.\n",
    "Gear/List.md": "- rain gauge 2.1\n- rain gauge 2.1 spare\n- pluviometer, pluviometer\n",
    "Pots, pans/Glaze.md": "---\ntags: [clay, glaze]\n---\nTenmoku,\nfired twice.\n",
    "Clay.md": "Stoneware #clay\n",
    "Codes.md": (
        "- Seat 7 in row T\n- Ticket T-7 is open\n- Ticket T-70 is shut\n"
        "- We will see if it will hold\n- Lunch with Will\n"
        "- Router at 10.0.12.0\n- Printer at 10.0.0.12\n"
        "- Tools for AI at HQ\n- Joined ai-tools-hq\n"
        "- It is what it is\n- Rang IT about the laptop\n"
    ),
    "单车.md": "周末修理自行车刹车\n",
    "Walk.md": FILLER * 40 + "A kingfisher sat on the sluice. " + FILLER * 40,
}


@pytest.fixture(scope="module")
def vault(lasting_vault_of):
    return lasting_vault_of(NOTES)


def places(hits):
    return [(hit.path, hit.line) for hit in hits]


def test_a_hit_is_verbatim_with_its_lines_and_date(vault):
    hit = vault.search("who fitted the valve?")[0]
    assert (hit.path, hit.line, hit.end_line) == ("Daily/2031-03-18.md", 3, 3)
    assert hit.text == "[[Tom Okafor|Tom]] fitted a pressure valve #home #paid"
    assert hit.date == date(2031, 3, 18)
    hit = vault.search("tenmoku")[0]
    assert (hit.line, hit.end_line, hit.text, hit.date) == (4, 5, "Tenmoku,\nfired twice.", None)


def test_meaning_finds_what_shares_no_word(vault):
    assert vault.search("vehicle")[0].text == "Renewed the car insurance"


def test_nonsense_finds_nothing(vault):
    assert vault.search("zxqvw") == []


@pytest.mark.parametrize("name", ["Rain Gauge 2.1", "rain gauge 2.1", "Pluviometer"])
def test_a_title_or_alias_puts_its_note_first(vault, name):
    assert places(vault.search(name))[0] == ("Gear/Rain Gauge 2.1.md", 4)


@pytest.mark.parametrize(
    ("query", "text"),
    [
        ("T-7", "Ticket T-7 is open"),
        ("Will", "Lunch with Will"),
        ("10.0.0.12", "Printer at 10.0.0.12"),
        ("ai-tools-hq", "Joined ai-tools-hq"),
        ("IT", "Rang IT about the laptop"),
        ("自行车", "周末修理自行车刹车"),
        ("自行车 轮胎", "周末修理自行车刹车"),
        ("renewing", "Renewed the car insurance"),
        ("buy", "Bought a valve for the pressure washer"),
    ],
)
def test_the_entry_with_the_very_word_comes_first(vault, query, text):
    assert vault.search(query)[0].text == text


@pytest.mark.parametrize("query", ['"pressure valve"', "“Pressure Valve”", 'boiler "Tom fitted"'])
def test_a_phrase_must_appear(vault, query):
    assert places(vault.search(query)) == [("Daily/2031-03-18.md", 3)]


def test_a_lone_quote_is_no_phrase(vault):
    assert ("Daily/2031-01-09.md", 2) in places(vault.search('"pressure valve'))


def test_long_text_is_found_by_the_piece(vault):
    hit = vault.search("kingfisher")[0]
    assert "kingfisher" in hit.text
    assert len(hit.text) <= 1000
    assert hit.text in NOTES["Walk.md"]


@pytest.mark.parametrize(
    ("query", "day"),
    [
        ("boiler in January", "2031-01-09"),
        ("boiler in March", "2031-03-04"),
        ("boiler in March 2030", "2030-03-12"),
        ("boiler 2031-01-09", "2031-01-09"),
        ("last Tuesday", "2031-03-18"),
        ("what happened 2 days ago?", "2031-03-18"),
    ],
)
def test_a_date_in_the_query_favours_those_days(vault, query, day):
    assert str(vault.search(query)[0].date) == day


@pytest.mark.parametrize(
    ("filters", "paths"),
    [
        ({"folder": "Daily extra"}, {"Daily extra/a.md"}),
        ({"folder": "./people/"}, {"People/Tom Okafor.md"}),
        ({"folder": "Pots, pans"}, {"Pots, pans/Glaze.md"}),
        ({"folder": ["People", "Daily extra"]}, {"People/Tom Okafor.md", "Daily extra/a.md"}),
        ({"folder": '["People", "Daily extra"]'}, {"People/Tom Okafor.md", "Daily extra/a.md"}),
        ({"folder": "Dail"}, set()),
        ({"tag": "#Clay"}, {"Clay.md", "Pots, pans/Glaze.md"}),
        ({"tag": '["clay", "glaze"]'}, {"Pots, pans/Glaze.md"}),
        ({"tag": ['["clay", "glaze"]']}, {"Pots, pans/Glaze.md"}),
        ({"tag": "home"}, {"Daily/2031-03-04.md", "Daily/2031-03-18.md"}),
        ({"tag": "home/heating"}, {"Daily/2031-03-04.md"}),
        ({"tag": ["home", "paid"]}, {"Daily/2031-03-18.md"}),
        ({"entity": "Tom"}, {"People/Tom Okafor.md", "Daily/2031-03-18.md"}),
        ({"date": "last Tuesday"}, {"Daily/2031-03-18.md"}),
        ({"date": "in March"}, {"Daily/2031-03-04.md", "Daily/2031-03-18.md"}),
        ({"date": date(2030, 3, 12)}, {"Daily/2030-03-12.md"}),
        ({"date": "January", "tag": "home"}, set()),
    ],
)
def test_filters(vault, filters, paths):
    assert {hit.path for hit in vault.search("", 50, **filters)} == paths
    assert {hit.path for hit in vault.search("boiler", 50, **filters)} <= paths


def test_a_filter_alone_lists_the_newest_first(vault):
    days = [hit.date for hit in vault.search("", folder="Daily")]
    assert len(days) == 6
    assert days == sorted(days, reverse=True)
    assert vault.search("") == []


def test_limits(vault):
    every = vault.search("boiler", 10**30)
    assert len(every) >= 4
    assert vault.search("boiler", 2) == every[:2]
    assert vault.search("boiler", 0) == []


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"query": "boiler", "limit": -1}, "limit cannot be -1"),
        ({"query": "boiler", "date": "whenever"}, "Cannot read 'whenever' as a date"),
        ({"query": "boiler", "entity": "Tom Okafr"}, "Did you mean 'Tom Okafor'"),
        ({"query": "a" * (limits.QUERY_CHARACTERS + 1)}, "the limit is 100,000"),
    ],
)
def test_refusals(vault, arguments, words):
    with pytest.raises(VaultError, match=words):
        vault.search(**arguments)


def test_a_pasted_page_is_searched_by_its_rarest_words(vault):
    page = "It was a good day and all went well. " * 2000 + "tenmoku"
    assert "Pots, pans/Glaze.md" in [hit.path for hit in vault.search(page)]


SYNTAX = [
    *"AND OR NOT NEAR TO ( ) [ ] [[ ]] { } * ? ~2 ^3 : path: \\ / ' \" “ ” - + # & | \0".split(" "),
    *["\ud800", "\u0301", "\n", " ", "boiler", "Tom", "since", "last", "in March", "30 February"],
    *["9999", "0001-01-01", "9999-12-31", "99999999999 days ago", "自", "🌧", "&#0;", "&#9999999;"],
]


@given(st.text() | st.lists(st.sampled_from(SYNTAX), max_size=8).map(" ".join))
def test_no_text_is_a_syntax_error(vault, query):
    hits = vault.search(query, 5)
    assert len(hits) <= 5
    assert [hit.score for hit in hits] == sorted((hit.score for hit in hits), reverse=True)
    for hit in [*hits, *vault.recall(query).memories]:
        assert hit.text in "\n".join(NOTES[hit.path].split("\n")[hit.line - 1 : hit.end_line])


def test_every_way_of_saving_a_note_is_found_alike(vault_of):
    text = "---\ntags: [trip]\n---\n# Lyon\n\n- Lunch at the café\n"
    saved = {
        "plain.md": text.encode(),
        "bom.md": text.encode("utf-8-sig"),
        "crlf.md": text.replace("\n", "\r\n").encode(),
        "unended.md": text.rstrip().encode(),
        "utf16.md": text.encode("utf-16"),
        "cp1252.md": text.encode("cp1252"),
        "nfd.md": unicodedata.normalize("NFD", text).encode(),
        "UPPER.MD": text.encode(),
    }
    vault = vault_of(saved)
    for query in ("café", "cafe", "CAFE\u0301", '"the cafe"'):
        hits = vault.search(query, len(saved), tag="trip")
        assert sorted(places(hits)) == sorted((path, 6) for path in saved)
        assert {unicodedata.normalize("NFC", hit.text) for hit in hits} == {"Lunch at the café"}
    assert {path: (vault.root / path).read_bytes() for path in saved} == saved


def test_paths_that_look_alike_stay_apart(vault_of):
    names = ["seed list", "seed_list", "seed-list"]
    vault = vault_of({f"{name}.md": "Borlotti beans\n" for name in names})
    assert {hit.path for hit in vault.search("borlotti")} == {f"{name}.md" for name in names}
    assert [vault.search(name)[0].path for name in names] == [f"{name}.md" for name in names]
