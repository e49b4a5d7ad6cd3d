import re
import shutil

import pytest

from scripts.screenshots import PAGES
from vaultsync import VaultError
from vaultsync.merge.note_merge import merge_text

TRAP = "<img src=x onerror=alert(1)>"


@pytest.fixture(scope="module")
def vault(lasting_vault_of):
    return lasting_vault_of({"MEMORY.md": "# Memory\n"}, "model: none")


@pytest.fixture(scope="module")
def app(vault, lasting_serve):
    """Each test leaves nothing waiting, so the first form of its kind is its own."""
    return lasting_serve(vault.root).signed_in()


@pytest.fixture
def stale(vault, git):
    """Sends a form that was loaded before the vault changed, and gives the answer."""

    def run(send, **typed):
        head, answer = git(vault.root, "rev-parse", "HEAD"), send(**typed)
        assert (answer.status_code, git(vault.root, "rev-parse", "HEAD")) == (409, head)
        return answer.text

    return run


def test_an_empty_vault_says_what_to_do(app):
    for path, advice in {
        "/": "Nothing waits on you",
        "/tasks": "vaultsync task add",
        "/tasks/map": "vaultsync node add",
        "/tasks/rooms": "vaultsync room add",
        "/memory": "vaultsync fact add",
        "/memory/hot": "vaultsync hot add",
        "/graph": "vaultsync entity add",
        "/health": "git remote add",
    }.items():
        assert advice in app.page(path)
    assert re.findall(r'"/note/([^"]+)"', app.page("/memory/hot")) == ["MEMORY.md"]


def test_a_task_that_asks_for_something_else_by_now_is_left(app, vault, stale):
    task = vault.tasks.add("Deposit", state="waiting", action="Pay 200", owner="kitchen")
    send = app.form("/", "/tasks/done")
    vault.tasks.set(task.id, action="Pay 900 at https://bank.example/pay.")
    assert "Pay 900" in stale(send)
    assert 'href="https://bank.example/pay"' in app.page("/")
    send = app.form("/", "/tasks/done")
    assert "handed back to kitchen" in send().text
    assert "is open, not waiting" in stale(send, back="/tasks")
    app.form("/tasks", "/tasks/done")()
    assert vault.tasks.show(task.id).state == "done"
    app.form("/tasks?state=done", "/tasks/reopen")()
    assert vault.tasks.show(task.id).state == "open"


def test_a_decision_that_was_made_elsewhere_stands(app, vault, stale):
    decision = vault.decisions.add("Which tiles?", ["Slate", "Cork"])
    send = app.form("/", "/decisions/pick")
    assert f'href="/?only={decision.uid}"' in app.page(f"/note/{decision.path}")
    assert "Slate" in app.page(f"/?only={decision.uid}")
    assert send(option="7").status_code == 400
    vault.decisions.pick(decision.uid, "Cork")
    assert "Cork" in stale(send, option="1")


def test_a_revised_draft_is_not_answered_unread_and_the_comment_is_not_lost(app, vault, stale):
    draft = vault.drafts.add("Letter", "We offer 100.")
    accept, send_back = (app.form("/", f"/drafts/{action}") for action in ("accept", "send-back"))
    assert "Sent back" in send_back(text="Too low").text
    vault.drafts.revise(draft.uid, "We offer 500.")
    assert "We offer 500." in stale(accept)
    assert "Be warmer</textarea>" in stale(send_back, text="Be warmer")
    app.form("/", "/drafts/accept")()
    assert vault.drafts.show(draft.uid).state == "accepted"


def test_a_conflict_is_settled_once(app, vault, stale):
    text = merge_text(*(f"- The ferry leaves at {hour}\n" for hour in (9, 10, 11)))
    vault.notes.replace("Guides/Trip.md", text, version=None)
    send = app.form("/", "/conflicts/settle")
    send(keep="2")
    assert "it was settled" in stale(send, keep="1")
    assert vault.notes.read("Guides/Trip.md").text == "- The ferry leaves at 11\n"


def test_a_fact_that_was_corrected_meanwhile_is_left(app, vault, stale):
    fact = vault.facts.add("Atlas deploys from main")
    forms = [app.form("/memory", f"/facts/{action}") for action in ("verify", "correct", "forget")]
    vault.facts.correct(fact.id, "Atlas deploys from trunk")
    for send in forms:
        assert "now: Atlas deploys from trunk" in stale(send, text="Atlas deploys from next")
    assert "Forgotten" in app.form("/memory", "/facts/forget")().text
    vault.facts.add("The spare key is under the pot")
    app.form("/memory", "/facts/verify")()
    assert [(fact.text, fact.verified) for fact in vault.facts.list()] == [
        ("The spare key is under the pot", True)
    ]


def test_the_portrait_is_edited_and_a_personal_line_stays_encrypted(app, vault, stale):
    vault.hot.add(f"My son has asthma {TRAP}", "portrait")
    page = app.page("/memory/hot")
    assert "My son has asthma" in page and TRAP not in page
    remove = app.form("/memory/hot", "/hot/remove")
    app.form("/memory/hot", "/hot/replace")(text="Ivo carries a puffer")
    assert [entry.text for entry in vault.hot.show().portrait] == ["Ivo carries a puffer"]
    assert "puffer" not in (vault.root / "System/Assistant/portrait.md").read_text()
    assert "changed or gone" in stale(remove)
    assert "Removed" in app.form("/memory/hot", "/hot/remove")().text
    assert vault.hot.show().portrait == []


def test_a_restore_spares_a_later_edit_and_brings_back_a_deleted_note(app, vault, stale, save):
    vault.notes.append("Guides/Shed.md", "- Rake")
    vault.notes.append("Guides/Shed.md", "- Spade")
    send = app.form("/history/Guides/Shed.md", "/restore")
    save(vault.root, {"Guides/Shed.md": "- Rake\n- Spade\n- Hoe\n"})
    assert "Hoe" in stale(send)
    vault.commit()
    (vault.root / "Guides/Shed.md").unlink()
    vault.commit()
    assert "no longer here" in app.page("/note/Guides/Shed.md", 404)
    assert "Hoe" in app.form("/history/Guides/Shed.md", "/restore")().text


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_a_note_reads_the_same_however_it_was_saved(app, vault, save, encoding):
    text, pages = "---\nshelf: B2\n---\n# Café\n\n- [ ] Crème [[MEMORY]]", []
    for data in (text.encode(), text.replace("\n", "\r\n").encode(encoding)):
        save(vault.root, {"Saved.md": data})
        pages.append(app.page("/note/Saved.md?line=6"))
    assert pages[0] == pages[1]
    assert '<span id="line"></span>Crème <a href="/note/MEMORY.md">' in pages[0]


def test_peoples_words_stay_words_on_every_page(vault_of, serve):
    note = f"---\ntitle: {TRAP}\n{TRAP}: {TRAP}\n---\nboiler {TRAP} [[{TRAP}]] [[People/Maya]]\n"
    vault = vault_of({"Guides/Boiler.md": note, f"{TRAP}.md": "[[Maya]]"}, "model: none")
    vault.add_entity("Maya", about=TRAP)
    vault.nodes.add("Home", stands=TRAP)
    vault.tasks.add(
        TRAP, state="waiting", action=f'https://a.example/"{TRAP}', needs=TRAP, due="today"
    )
    vault.decisions.add(TRAP, [TRAP, "No"], context=TRAP)
    vault.drafts.add(TRAP, TRAP)
    vault.facts.add(f"</textarea>{TRAP}")
    vault.hot.add(TRAP)
    vault.rooms.post("home", f"[blocked] {TRAP}", speaker="assistant")
    vault.episodes.on()
    terminal = {"host": "hermes", "session": "s", "chat": {"platform": "cli"}}
    vault.conversations.prompt(terminal, f"boiler {TRAP}")
    vault.conversations.turn(terminal, TRAP, TRAP)
    app = serve(vault.root).signed_in()
    for path in [*PAGES.values(), f"/search?q={TRAP}&tag={TRAP}", f"/tasks?owner={TRAP}"]:
        page = app.page(path)
        assert ("<img" in page, "onerror" in page or path == "/health") == (False, True), path


def test_a_half_typed_word_is_finished_unless_asked_for_as_typed(vault_of, serve):
    files = {"Home.md": "- Bled the radiators\n- Washed the car\n", "People/Okafor.md": "Plumber"}
    app = serve(vault_of({**files, "Shop.md": "- A carpet\n"}, "model: none").root).signed_in()
    for typed, marked in {"radia": "radiators", "okaf": "Okafor", "car": "car"}.items():
        page = app.page(f"/search?q={typed}")
        assert re.search(f"<mark>{marked}<|People/{marked}<", page)
        assert "carpet" not in page
    assert "Nothing found" in app.page("/search?q=radia&exact=1")


def test_long_lists_come_in_parts_and_lose_nothing(vault_of, serve):
    task = "---\ntype: task\nid: T-{0}\nuid: utask{0}\ntitle: Job {0}\nstate: open\n---\n[[Hub]]\n"
    files = {f"Tasks/T-{n}.md": task.format(n) for n in range(10, 130)}
    long = "".join(f"- Line {n}\n" for n in range(1, 2001))
    app = serve(vault_of({**files, "Hub.md": long}, "model: none").root).signed_in()
    parts = [re.findall(r">Job (\d+)<", app.page(f"/tasks?page={n}")) for n in (1, 2, 3)]
    assert [int(number) for part in parts for number in part] == [*range(10, 130)]
    graph = app.page("/graph?at=Hub.md&page=3")
    assert (graph.count('"steps": '), "Page 3 of 3" in graph) == (30, True)
    page = app.page("/note/Hub.md?line=1700")
    assert ('<span id="line"></span>Line 1700<' in page, "Line 1500<" in page) == (True, False)


def test_health_tells_of_sync_feeds_and_broken_settings(
    vault_of, serve, git, save, tmp_path, monkeypatch
):
    monkeypatch.setenv("VAULTSYNC_CONFIG_DIR", str(tmp_path))
    calendars = f"calendars:\n  home:\n    file: {tmp_path}/gone.ics\n"
    save(tmp_path, {"config.yaml": f"app:\n  silverbullet: https://sb.example\n{calendars}"})
    vault = vault_of({"MEMORY.md": "# Memory\n"}, "model: none")
    git(tmp_path, "init", "--bare", "remote.git")
    git(vault.root, "remote", "add", "origin", str(tmp_path / "remote.git"))
    with pytest.raises(VaultError):
        vault.run("collect")
    vault.sync()
    app = serve(vault.root).signed_in()
    assert 'href="https://sb.example/MEMORY"' in app.page("/note/MEMORY.md")
    page = app.page("/health")
    assert all(text in page for text in ("everything is sent", "Calendar home", "gone.ics"))
    vault.log("Mulched")
    assert "1 commit to send" in app.page("/health")
    vault.sync()
    git(tmp_path, "init", "--bare", "empty.git")
    git(vault.root, "remote", "set-url", "origin", str(tmp_path / "empty.git"))
    assert "not yet sent" in app.page("/health")
    save(vault.root, {"vaultsync.yaml": "format: [\n"})
    assert "Not valid YAML" in app.page("/health")
    assert "Not valid YAML" in app.page("/", 400)


def test_done_says_beforehand_who_gets_the_task_back(vault_of, serve):
    vault = vault_of({}, "model: none")
    task = vault.tasks.add("Deposit", owner="kitchen")
    vault.tasks.set(task.id, state="waiting", owner="me", action="Pay 200")
    vault.tasks.add("Sign", state="waiting", owner="me", action="Sign it")
    app = serve(vault.root).signed_in()
    for path in ("/", "/tasks"):
        assert re.findall(r"hands it back to (\w+)", app.page(path)) == ["kitchen"]
    assert "handed back to kitchen" in app.form("/", "/tasks/done")().text


def test_a_copied_note_and_its_original_can_each_be_answered(vault_of, serve):
    vault = vault_of({}, "model: none")
    for item in (
        vault.tasks.add("Deposit", state="waiting", action="Pay 200", owner="me"),
        vault.decisions.add("Which tiles?", ["Slate", "Cork"]),
        vault.drafts.add("Letter", "We offer 100."),
    ):
        shutil.copy(vault.root / item.path, vault.root / item.path.replace(".md", " [1].md"))
    app = serve(vault.root).signed_in()
    for action in ("/tasks/done", "/decisions/pick", "/drafts/accept") * 2:
        answer = app.form("/", action)(option="1")
        assert answer.status_code == 200, answer.text
    assert "Nothing waits on you" in app.page("/")


def test_a_hit_in_a_note_that_git_ignores_opens(vault_of, serve):
    vault = vault_of({".gitignore": "Scratch/\n", "Scratch/Zoo.md": "- A zebra\n"}, "model: none")
    app = serve(vault.root).signed_in()
    assert "A zebra" in app.page(re.findall(r'"(/note/[^"#]+)', app.page("/search?q=zebra"))[0])
    assert "git ignores it" in app.page("/history/Scratch/Zoo.md")
