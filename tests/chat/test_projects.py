"""What is said in a repository belongs to its project: how that is known, and what stays out."""

import shutil

import pytest

from tests.vault_helpers import origin, places_with
from vaultsync import Vault, VaultError
from vaultsync.chat.repositories import normalised_remote
from vaultsync.index import index
from vaultsync.index.storage import update
from vaultsync.store.git.runner import Git
from vaultsync.tools.tool_registry import call_tool

DATABASE = "we keep the orders in a Cockroach database", "Understood."
WHICH_DATABASE = "which database do we keep the orders in?"


def where(place=None, **more):
    """`place` is a project's name, or a folder."""
    key = "project" if isinstance(place, str) else "folder"
    return origin() | {key: place and str(place)} | more


def say(vault, place, message, reply="Noted.", **more):
    vault.conversations.turn(where(place, **more), message, reply)


def told(vault, place, message, **more):
    """The block that the prompt hook gives a new conversation."""

    return vault.conversations.prompt(where(place, **more), message)


def name_at(vault, folder):
    there = where(folder)
    vault.conversations.prompt(there, "hello")
    return vault.conversations.seat(there).project


@pytest.fixture
def vault(starter_vault):
    return starter_vault("2031-01-10T09:00")


@pytest.fixture
def repository(tmp_path, git):
    def make(path, is_empty=False):
        git(tmp_path, "init", path)
        if not is_empty:
            git(tmp_path / path, "commit", "--allow-empty", "-m", f"Start {path}")
        return tmp_path / path

    return make


# Identity


def test_clones_worktrees_and_a_renamed_folder_are_one_project(vault, repository, git, tmp_path):
    say(vault, atlas := repository("atlas"), *DATABASE)
    git(tmp_path, "clone", "atlas", "copy")
    git(tmp_path / "copy", "worktree", "add", "../fix")
    atlas.rename(tmp_path / "billing")
    for folder in ("copy", "fix/src", "billing"):
        assert name_at(vault, tmp_path / folder) == "atlas"
    assert "Cockroach" in told(vault, tmp_path / "billing", WHICH_DATABASE)


def test_a_namesake_is_told_apart_while_the_episodes_wait_to_be_indexed(
    vault, repository, monkeypatch
):
    say(vault, repository("acme/api"), *DATABASE)
    vault.close()
    shutil.rmtree(vault.root / ".git/vaultsync/cache")
    monkeypatch.setattr(update, "_QUICK_BYTES", 0)
    monkeypatch.setattr(index, "start_indexing", lambda *_: None)
    assert vault.projects.at(repository("zeta/api")).startswith("api-")


def test_another_device_knows_a_shallow_clone_by_its_remote(vault, repository, git, tmp_path):
    atlas = repository("atlas")
    git(atlas, "commit", "--allow-empty", "-m", "More")
    git(atlas, "remote", "add", "origin", "https://ana:hunter2@example.org/Acme/atlas.git")
    say(vault, atlas, *DATABASE)
    vault.commit()
    git(tmp_path, "clone", "--depth=1", atlas.as_uri(), "work")
    git(tmp_path / "work", "remote", "set-url", "origin", "git@example.org:acme/atlas")
    shutil.copytree(vault.root / "Episodes", tmp_path / "second" / "Episodes")
    with Vault.init(tmp_path / "second") as second:
        assert name_at(second, tmp_path / "work") == "atlas"
    assert places_with(vault, "hunter2", "example.org/") == []


@pytest.mark.parametrize(
    "address",
    ["ssh://git@Host.org:2222/a/b.git", "https://u:p@ss@host.org/a/b/", "host.org:a/b.git"],
)
def test_each_way_to_a_remote_is_the_same(address):
    assert normalised_remote(address) == "host.org/a/b"


def test_two_repositories_with_one_folder_name_are_two_projects(vault, repository):
    say(vault, first := repository("acme/api"), *DATABASE)
    say(vault, second := repository("zeta/api"), "we keep the orders in a Firebird database")
    assert name_at(vault, first) == "api" and name_at(vault, second).startswith("api-")
    block = told(vault, second, WHICH_DATABASE)
    assert "Firebird" in block and "Cockroach" not in block


def test_they_are_told_apart_though_two_devices_gave_them_one_name(vault, repository, tmp_path):
    say(vault, first := repository("acme/api"), *DATABASE)
    with Vault.init(tmp_path / "second") as other:
        say(other, second := repository("zeta/api"), "we keep the orders in a Firebird database")
    shutil.copytree(other.root / "Episodes", vault.root / "Episodes", dirs_exist_ok=True)
    vault.close()
    for folder, own, foreign in ((first, "Cockroach", "Firebird"), (second, "Firebird", "Cock")):
        block = vault.recall(WHICH_DATABASE, project=vault.projects.at(folder)).text
        assert own in block and foreign not in block


@pytest.mark.parametrize("has_a_namesake", [False, True])
def test_an_empty_repository_keeps_its_memory(vault, repository, git, has_a_namesake):
    if has_a_namesake:
        say(vault, repository("old/shop"), "we keep the orders in a Firebird database")
    say(vault, shop := repository("shop", is_empty=True), *DATABASE)
    name = name_at(vault, shop)
    git(shop, "commit", "--allow-empty", "-m", "Start")
    say(vault, shop, "run the linter")
    git(shop, "commit", "--allow-empty", "--amend", "-m", "Begin")
    git(shop, "config", "pull.rebase", "true")
    block = told(vault, shop, WHICH_DATABASE)
    assert name_at(vault, shop) == name and "Cockroach" in block and "Firebird" not in block


def test_episodes_with_only_a_name_join_their_repository(vault, repository, git, tmp_path):
    say(vault, "copy", *DATABASE)
    say(vault, atlas := repository("atlas"), "run the linter")
    git(tmp_path, "clone", "atlas", "copy")
    say(vault, tmp_path / "copy", "run the tests")
    assert "Cockroach" in told(vault, atlas, WHICH_DATABASE)
    assert len(vault.projects.list()) == 1


def test_git_is_not_run_in_the_repository_again(vault, repository, monkeypatch):
    folders = repository("atlas"), repository("fresh", is_empty=True)
    for folder in folders:
        say(vault, folder, "run the linter")
    commands, run_git = [], Git.run
    monkeypatch.setattr(
        Git, "run", lambda *args, **kw: commands.append(args) or run_git(*args, **kw)
    )
    for folder in folders:
        told(vault, folder, "and again")
    assert not [command for command in commands if "--max-parents=0" in command]


@pytest.mark.parametrize("skipped", ["atlas", "copy"])
def test_a_project_is_skipped_by_either_name(vault, repository, git, tmp_path, skipped):
    say(vault, repository("atlas"), "run the linter")
    git(tmp_path, "clone", "atlas", "copy")
    settings = vault.root / "vaultsync.yaml"
    settings.write_text(
        settings.read_text().replace(
            "\nepisodes:\n", f"\nepisodes:\n  skip_projects: [{skipped}]\n"
        )
    )
    assert vault.settings.episodes.skip_projects == (skipped,)
    say(vault, tmp_path / "copy", *DATABASE)
    assert not vault.search("Cockroach")


def test_the_vault_and_a_broken_repository(vault, tmp_path):
    (tmp_path / "broken").mkdir()
    (tmp_path / "broken" / ".git").write_text("gitdir: ../nowhere")
    assert name_at(vault, vault.root) == "" and name_at(vault, tmp_path / "broken") == "broken"
    assert vault.projects.at(tmp_path) == ""


# Recall


def test_another_project_stays_out_unless_it_is_named(vault):
    say(vault, "orchard", *DATABASE)
    assert "Cockroach" not in told(vault, "ledger", WHICH_DATABASE)
    for place in ("ledger", None):
        block = told(vault, place, "which database does orchard keep the orders in?")
        assert "Cockroach" in block and "in orchard:" in block


def test_a_common_word_does_not_name_a_project(vault):
    say(vault, "api", *DATABASE)
    assert "Cockroach" not in told(vault, "ledger", f"for the api, {WHICH_DATABASE}")
    assert "Cockroach" in told(vault, "ledger", f"in the api repo, {WHICH_DATABASE}")


def test_the_same_error_brings_its_fix_from_another_project(vault):
    error = "OSError: inotify watch limit reached"
    say(vault, "orchard", f"the dev server died\n```\n{error}\n```", "Raise max_user_watches.")
    block = told(vault, "ledger", f"getting this\n```\n{error}\n```")
    assert "max_user_watches" in block and "orchard" in block
    assert "max_user_watches" not in told(vault, "ledger", "why did the dev server die?")


def test_a_wish_holds_everywhere_without_what_was_said_around_it(vault):
    wish = "Stop adding comments to every line, i hate it in any code."
    say(vault, "orchard", f"The orders live in Cockroach now. {wish}")
    text = vault.recall("do I like comments on every line?", project="ledger").text
    assert "hate it" in text and "Cockroach" not in text


def test_private_life_stays_out_of_coding_work_unless_it_is_asked_for(vault):
    say(vault, None, "My daughter Mila is allergic to cashews. What can I bake?", "Oat biscuits.")
    assert "Mila" not in told(vault, "recipes", "add an allergic flag for cashews to the schema")
    assert "cashews" in told(vault, "recipes", "what is my daughter allergic to again?")


def test_what_a_chat_said_about_work_comes_without_the_private_part(vault):
    say(vault, None, "I take Zorvalex for my migraines. The staging cluster runs in Frankfurt.")
    block = told(vault, "ledger", "where does the staging cluster run?")
    assert "Frankfurt" in block and "Zorvalex" not in block


# Notes and rooms


def test_a_tied_note_names_the_project_and_is_its_own(vault, repository, cli, cli_json):
    say(vault, folder := repository("billing-v2"), *DATABASE)
    vault.add_entity("Atlas", "project", aliases=["Moneybox"], about="Invoices go out by Postmark")
    tied = cli(vault, "project", "tie", str(folder), "Projects/Atlas.md")
    assert "Projects/Atlas.md" in tied.output
    assert "Cockroach" in told(vault, "ledger", "which database does Moneybox keep the orders in?")
    assert "Postmark" in told(vault, folder, "how do invoices go out?")
    assert "Postmark" not in told(vault, "ledger", "how do invoices go out?")
    [listed] = cli_json(vault, "project", "list")
    assert (listed["name"], listed["note"]) == ("billing-v2", "Projects/Atlas.md")
    assert "also Atlas, Moneybox" in cli(vault, "project", "list").output
    with pytest.raises(VaultError, match="billing-v2"):
        vault.projects.tie("biling-v2", "Atlas")


def test_a_tied_room_is_in_the_project(vault, cli):
    say(vault, "billing", *DATABASE)
    say(vault, None, "My daughter Mila is allergic to cashews.")
    vault.hot.add("Deploy only from main", scope="project billing")
    vault.rooms.add("team")
    vault.projects.tie("billing", "Atlas")
    cli(vault, "project", "tie", "--room", "team", "Atlas")
    block = told(vault, None, WHICH_DATABASE, room="team")
    assert "Cockroach" in block and "only from main" in block and "Mila" not in block
    assert "only from main" in vault.context("", room="team").text
    say(vault, None, "the invoices are rendered by Gotenberg", room="team")
    assert "Gotenberg" in told(vault, "billing", "what renders the invoices?")
    assert "Gotenberg" not in told(vault, "ledger", "what renders the invoices?")
    cli(vault, "project", "tie", "--room", "team")
    assert "only from main" not in told(vault, None, "hello", room="team")


# Facts and hot memory


def facts_of(vault):
    return {(fact.text, fact.scope) for fact in vault.facts.list()}


def test_a_learned_fact_has_its_project_unless_it_is_about_the_user(vault):
    say(vault, "orchard", "Remember that the staging port is 8443")
    say(vault, "orchard", "I live in Porto")
    assert {fact.scope for fact in vault.facts.list()} == {"project orchard", "everywhere"}
    assert "8443" in vault.context("", project="orchard").text
    assert "8443" not in vault.context("which is the staging port?", project="ledger").text
    assert "8443" not in vault.context("").text


def test_a_fact_supersedes_and_is_retired_only_within_its_project(vault):
    for project in ("orchard", "ledger"):
        vault.facts.add("The staging port is 8443", scope=f"project {project}")
    vault.facts.add("The staging port is 9000", scope="project orchard")
    vault.observe("Remember that the staging port is 8443", project="shop")
    assert {(text[-4:], scope) for text, scope in facts_of(vault)} == {
        ("9000", "project orchard"),
        ("8443", "project ledger"),
        ("8443", "project shop"),
    }


def test_a_chat_can_correct_a_fact_that_names_its_project(vault):
    vault.facts.add("Orchard's staging port is 8443", scope="project orchard")
    assert vault.facts.add("Orchard's staging port is 9000").supersedes


def test_the_user_sees_and_changes_the_scope_of_a_fact(vault, cli):
    fact = vault.facts.add("The staging port is 8443")
    cli(vault, "fact", "scope", fact.id, "project", "orchard")
    assert "project orchard" in cli(vault, "fact", "list").output
    assert vault.facts.correct(fact.id, "The staging port is 9000").scope == "project orchard"
    question = "which is the staging port?"
    assert not cli(vault, "recall", question, "--project", "ledger").output.strip()
    line = cli(vault, "recall", question).output
    assert "in orchard: The staging port is 9000 (" in line
    with pytest.raises(VaultError, match="no scope"):
        vault.facts.add("Anything", scope="project ]")
    assert vault.facts.add("Said [scope: project x] in words").scope == "everywhere"


def test_a_hot_entry_is_given_where_it_holds(vault, cli):
    cli(vault, "hot", "add", "Always use pnpm", "--scope", "project orchard")
    vault.hot.add("Always answer in German", scope="chats")
    vault.hot.add("Never use emoji")
    vault.hot.add("Daughter is Mila")
    assert not vault.hot.add("Always use pnpm", scope="project orchard").changed

    def given(place):
        block = told(vault, place, "hello")
        assert "scope" not in block
        return [word for word in ("pnpm", "German", "emoji", "Mila") if word in block]

    assert given("orchard") == ["pnpm", "emoji"] and given("ledger") == ["emoji"]
    assert given(None) == ["German", "emoji", "Mila"]
    assert "[scope: project orchard]" in cli(vault, "hot").output


def test_an_entry_keeps_its_scope_when_it_is_moved_out(vault, monkeypatch):
    entry = "- 2030-01-01: Staging notes [scope: project orchard]\n  - The bastion is Heimdall\n"
    filler = "".join(f"- 2030-06-01: Shelf {n} holds {'crates, ' * 90}\n" for n in range(9))
    (vault.root / vault.settings.layout.memory).write_text(f"# Memory\n\n{entry}{filler}")
    vault.commit()
    for hour in ("07", "09"):
        monkeypatch.setenv("VAULTSYNC_NOW", f"2031-06-01T{hour}:00")
        vault.log(f"The clock has struck {hour}")
    assert vault.hot.tidy()
    assert not any("Heimdall" in entry.text for entry in vault.hot.entries())
    assert "Heimdall" in told(vault, "orchard", "which is the bastion?")
    assert "Heimdall" not in told(vault, "ledger", "which is the bastion?")


def test_a_hosts_write_belongs_to_its_project(vault):
    write = vault.conversations.memory_write
    for project in ("orchard", "orchard", "ledger"):
        write(where(project), "add", "memory", "Tests run with make check")
    write(where("ledger"), "replace", "memory", "Tests run with tox", "make check")
    write(where("ledger"), "add", "user", "Likes short answers")
    assert [(entry.text.split()[4], entry.scope) for entry in vault.hot.entries()[:2]] == [
        ("make", "project orchard"),
        ("tox", "project ledger"),
    ]
    assert "short answers" in told(vault, "orchard", "hello")


def test_tools_are_in_the_project_of_their_folder(vault, repository, cli):
    def call(folder, name, **arguments):
        return call_tool(vault, name, arguments, room=None, audience="owner", place=str(folder))

    orchard, ledger = repository("orchard"), repository("ledger")
    call(orchard, "write_fact", text="The staging port is 8443")
    for _ in range(2):
        call(orchard, "remember", text="Migrations here run with dbmate", kind="correction")
    assert len(vault.hot.entries()) == 1
    own, other = (call(f, "context", message="staging port?")["text"] for f in (orchard, ledger))
    assert "8443" in own and "dbmate" in own and "8443" not in other and "dbmate" not in other
    assert "dbmate" in cli(vault, "context", "--project", str(orchard)).output


def test_what_an_assistant_saves_of_the_users_life_has_no_project(vault):
    for text in ("Maya's birthday is on 3 May", "User prefers concise replies"):
        assert vault.projects.scope_for(text, "orchard") == "everywhere"


def test_a_line_from_the_same_project_under_another_name_is_not_labelled(vault):
    say(vault, "billing", *DATABASE)
    vault.projects.tie("billing", "Atlas")
    block = told(vault, "Atlas", WHICH_DATABASE)
    assert "Cockroach" in block and "in billing" not in block


def test_a_host_in_a_plain_folder_is_in_no_project(vault, tmp_path):
    (folder := tmp_path / "Documents").mkdir()
    assert vault.conversations.seat(where(folder)).project == ""
