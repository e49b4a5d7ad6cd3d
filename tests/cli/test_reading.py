import click
import pytest

pytestmark = pytest.mark.usefixtures("on_thursday")

NOTES = {
    "Daily/2031-03-18.md": "- [[Tom]] repaired the boiler #home\n- Tom left [[Nowhere]]\n",
    "Journal/Worries.md": "The boiler again, says [[Tom]] of [[Secret]]\n",
    "People/Tom.md": "---\naliases: [Tommy]\nworks_at: Hetzner\n---\nHeating engineer.\n",
    "People/Al.md": "",
    "Services/Hetzner.md": "",
    "Odd.md": "- A klaxon \x1b[2J\x07 sounds\n- It was -5 degrees\n",
    "Long.md": "Nothing much. " * 50 + "A kingfisher. " + "Nothing more. " * 15,
}
HIT = {
    "path": "Daily/2031-03-18.md",
    "line": 1,
    "end_line": 1,
    "speaker": None,
    "page": None,
    "text": "[[Tom]] repaired the boiler #home",
    "date": "2031-03-18",
}


@pytest.fixture(scope="module")
def vault(lasting_vault_of):
    return lasting_vault_of(NOTES)


def test_search_as_json(cli_json, vault):
    (hit,) = cli_json(vault, "search", "repaired", "boiler", "--limit", "1")
    assert isinstance(hit.pop("score"), float)
    assert hit == HIT
    assert cli_json(vault, "search", "zxqvw") == []


def test_search_filters(cli_json, vault):
    for given in (
        ["--folder", "Daily"],
        ["--tag", "home"],
        ["--date", "last Tuesday"],
        ["--audience", "shared"],
        ["--entity", "Tommy", "--folder", "Daily", "--folder", "People"],
    ):
        assert [hit["path"] for hit in cli_json(vault, "search", '"boiler"', *given)] == [
            HIT["path"]
        ]


def test_search_highlights_the_words_on_a_terminal_only(cli, vault, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    arguments = ("search", "who repairs the boilers", "--limit", "1")
    plain = f"Daily/2031-03-18.md:1  2031-03-18\n  {HIT['text']}\n"
    assert cli(vault, *arguments).stdout == plain
    repaired, boiler = (
        click.style(text, fg="yellow", bold=True) for text in ("repaired", "boiler")
    )
    assert f"[[Tom]] {repaired} the {boiler} #home" in cli(vault, *arguments, color=True).stdout
    assert cli(vault, *arguments, color=True, env={"NO_COLOR": "1"}).stdout == plain


def test_a_long_hit_shows_the_part_that_matches(cli, vault):
    shown = cli(vault, "search", "kingfisher", "--limit", "1").stdout.split("\n")[1].strip()
    assert shown.startswith("…")
    assert "kingfisher" in shown
    assert len(shown) <= 402


def test_a_note_cannot_command_the_terminal(cli, vault):
    for command in ("search", "recall", "history"):
        printed = cli(vault, command, "klaxon", color=True).stdout
        assert "klaxon" in printed
        assert "\x1b[2J" not in printed
        assert "\x07" not in printed


def test_a_query_may_start_with_a_dash_or_come_on_standard_input(cli_json, vault):
    assert cli_json(vault, "search", "-5 degrees")[0]["text"] == "It was -5 degrees"
    assert cli_json(vault, "search", "-", input="degrees\n")[0]["text"] == "It was -5 degrees"


def test_recall(cli, cli_json, vault):
    found = cli_json(vault, "recall", "has Tom repaired the boiler?")
    assert found.keys() == {"memories", "entities", "text"}
    assert found["memories"][0].items() >= HIT.items()
    tom = {"name": "Tom", "type": "person", "path": "People/Tom.md"}
    assert found["entities"][0].items() >= tom.items()
    assert found["entities"][0]["profile"].startswith("Heating engineer")
    assert cli(vault, "recall", "has Tom repaired the boiler?").stdout == found["text"] + "\n"
    assert cli(vault, "recall", "thanks!").output == ""
    assert cli_json(vault, "recall", "thanks!") == {"memories": [], "entities": [], "text": ""}


def test_entity_show(cli, cli_json, vault):
    found = cli_json(vault, "entity", "show", "Tommy")
    assert found.keys() >= {"name", "type", "path", "relations", "backlinks", "events"}
    assert found["backlinks"] == ["Daily/2031-03-18.md", "Journal/Worries.md"]
    assert cli(vault, "entity", "show", "Tom", "--audience", "shared").stdout == (
        "Tom, person (People/Tom.md)\nAlso: Tommy\n\n"
        "Relations\n  works at: Hetzner  (People/Tom.md:3)\n\n"
        "Backlinks\n  Daily/2031-03-18.md\n\n"
        "Timeline\n  2031-03-18  Tom repaired the boiler #home  (Daily/2031-03-18.md:1)\n"
        "  2031-03-18  Tom left Nowhere  (Daily/2031-03-18.md:2, unlinked)\n"
    )


def test_a_long_timeline_shows_its_end_and_how_to_see_the_rest(cli, vault_of):
    log = "".join(f"- {1990 + n}-01-01: Saw Al\n" for n in range(35))
    vault = vault_of({"People/Al.md": "", "Log.md": log})
    assert "(5 more with --all)\n  1995-01-01" in cli(vault, "entity", "show", "Al").stdout
    assert cli(vault, "entity", "show", "Al", "--all").stdout.count("Saw Al") == 35


def test_entity_list(cli, cli_json, vault):
    assert [entity["name"] for entity in cli_json(vault, "entity", "list")] == [
        "Al",
        "Tom",
        "Hetzner",
    ]
    listed = cli(vault, "entity", "list", "--type", "service").stdout
    assert listed == "service  Hetzner  (Services/Hetzner.md)\n"


def test_graph(cli, cli_json, vault):
    network = cli_json(vault, "graph")
    assert [node["name"] for node in network["nodes"]] == ["Al", "Tom", "Hetzner"]
    assert network["edges"] == [
        {"source": "People/Tom.md", "target": "Services/Hetzner.md", "relation": "works at"}
    ]
    assert cli(vault, "graph").stdout == "Tom -[works at]-> Hetzner\n3 nodes, 1 edge\n"
    assert 'n1 -->|"works at"| n2' in cli(vault, "graph", "--mermaid").stdout
    assert cli(vault, "graph", "Hetzner", "Tom").stdout == (
        "Hetzner\n  employs: Tom  (People/Tom.md:3)\n"
    )
    assert cli(vault, "graph", "Al", "Tom").stdout == "Nothing joins them.\n"
    broken = cli(vault, "graph", "--broken", "--audience", "shared").stdout
    assert broken == "Daily/2031-03-18.md:2: Nowhere\n"


@pytest.mark.parametrize(
    ("arguments", "code", "words"),
    [
        (["search", "zxqvw"], 0, "Nothing found"),
        (["history", "zxqvw", "--limit", "9" * 30], 0, "Nothing found"),
        (["search", "x", "--date", "whenever"], 1, "Cannot read 'whenever'"),
        (["entity", "show", "Hetzer"], 1, "Did you mean 'Hetzner'"),
        (["graph", "Tom", "Nobody"], 1, "called 'Nobody'"),
        (["history", "--note", "Nobody"], 1, "no note 'Nobody'"),
        (["log", " "], 1, "empty"),
        (["search"], 2, "Give a QUERY"),
        (["search", "x", "--limit", "-1"], 2, "--limit"),
        (["recall", "x", "--audience", "all"], 2, "--audience"),
        (["remember", "x", "--kind", "rumour"], 2, "--kind"),
        (["graph", "a", "b", "c"], 2, "at most two"),
        (["graph", "--mermaid", "--json"], 2, "--mermaid"),
        (["history", "--restore"], 2, "take --note"),
        (["frobnicate"], 2, "No such command"),
    ],
)
def test_exit_codes(cli, vault, arguments, code, words):
    done = cli(vault, *arguments, code=code)
    assert words in done.stderr
    assert done.stdout == ""


def test_reading_changes_no_note_and_makes_no_commit(cli, vault_of, git, save):
    vault = vault_of(NOTES)
    save(vault.root, {"People/Al.md": "Not committed\n"})
    head = git(vault.root, "rev-parse", "HEAD")
    for command in ("search Al", "recall Al", "entity show Al", "graph", "history", "status"):
        cli(vault, *command.split())
    assert "7 notes" in cli(vault, "index", "--rebuild").stdout
    assert git(vault.root, "rev-parse", "HEAD") == head
    assert git(vault.root, "status", "--porcelain", "--ignored") == " M People/Al.md\n"
