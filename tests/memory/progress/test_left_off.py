import json

import pytest

from tests.vault_helpers import origin, places_with, read

WORK = (
    "Let's go with Typesense for the search.",
    "Added the indexer with a nightly rebuild.",
    "Show the results too",
    "The results page now lists ten hits.\n\n## Next steps\n\n1. Highlighting\n2. Synonyms",
)


@pytest.fixture
def work(talk):
    talk(20, "atlas", *WORK, branch="search", files=["src/indexer.py"])


def test_a_conversation_opens_with_its_projects_last_state(vault, work, talk, left_off):
    talk(21, "atlas", "What does zip do?", "It pairs the items of two lists.")
    talk(22, "atlas", "Fix the typo in the footer", "Fixed the typo.", files=["footer.html"])
    talk(23, "borealis", "Add invoices", "Added the invoice model. Refunds are still to do.")
    assert left_off("hello", "atlas").split("\n") == [
        "- Decided: Let's go with Typesense for the search. (user, 2026-01-20)",
        "- Done on branch search in src/indexer.py: Added the indexer with a nightly rebuild. "
        "The results page now lists ten hits. (assistant, 2026-01-20)",
        "- Next: Highlighting. Synonyms. (assistant, 2026-01-20)",
    ]
    for message in ("", "continue", "go ahead", "where were we on borealis?"):
        assert left_off(message, "atlas") == left_off("hello", "atlas")
    assert left_off("hello") == left_off("where were we?", "cirrus") == ""
    assert left_off("hello", "borealis", session="borealis 23") == ""
    assert "Typesense" not in vault.conversations.prompt(
        origin("shared", "atlas") | {"audience": "shared"}, "where were we?"
    )


def test_a_host_that_keeps_its_blocks_gets_the_state_once(vault, work, talk):
    here, conversations = origin("new", "atlas"), vault.conversations
    assert "Synonyms" in conversations.start(here)
    talk(27, "atlas", "Add a map", "Added the map. The legend is still to do.")
    assert conversations.prompt(here, "go ahead", keeps=True) == ""
    assert "legend" in conversations.prompt(here, "where were we?", keeps=True)


def test_a_long_state_is_cut_to_whole_sentences_and_asking_gives_more(talk, left_off):
    parts = "orders users carts coupons reviews returns stock prices".split()
    steps = [
        (f"Now the {p}", f"Added the {p} endpoint with its validation and tests.") for p in parts
    ]
    talk(20, "atlas", *sum(steps, ()), "Enough", "The docs are still to do. " + "Word " * 300)
    standing, fuller = left_off("hello", "atlas"), left_off("where were we?", "atlas")
    assert len(standing) <= 600 and "…" not in standing and "docs are still to do" in standing
    assert fuller.startswith(standing) and fuller.count("endpoint") > standing.count("endpoint")


def test_what_was_finished_or_deleted_since_is_not_next(vault, talk, left_off):
    talk(20, "atlas", "Status?", "We still need to port the mail worker.")
    assert "Next: We still need to port" in left_off("", "atlas")
    talk(21, "atlas", "Go", "I ported the mail worker.")
    assert "Next" not in left_off("", "atlas")
    for note in vault.root.glob("Episodes/*/*.md"):
        note.unlink()
    vault.refresh()
    assert left_off("", "atlas") == ""


def test_a_chat_gets_a_named_project_or_its_last_topic(work, talk, left_off):
    talk(19, "", "Plan three days in Ghent", "Day one is the castle. Day three is still unplanned.")
    assert "Synonyms" in left_off("where did we leave off on atlas?")
    assert "Ghent" in (topic := left_off("where were we?")) and "Synonyms" not in topic


def test_decisions_are_listed_by_date(work, talk, left_off):
    talk(12, "atlas", "We decided to host it on Hetzner.", "Fine.")
    talk(21, "borealis", "JSON or XML for the feed? Your call.", "JSON. The client parses it.")
    question = "what did we decide last week?"
    everywhere, here = left_off(question), left_off(question, "borealis")
    assert "in atlas: User: Let's go with Typesense" in everywhere and "Hetzner" not in everywhere
    assert "Assistant: JSON. The client" in everywhere
    assert "JSON" in here and "Typesense" not in here
    assert "Assistant: JSON." in left_off("which format did we pick for the feed?").split("\n")[0]


def test_a_decision_that_was_replaced_does_not_open_conversations(work, talk, left_off):
    talk(22, "atlas", "We dropped Typesense, the search runs on Meilisearch now.", "Noted.")
    state = left_off("hello", "atlas")
    assert "Meilisearch" in state and "go with Typesense" not in state
    listed = left_off("what did we decide last week?").split("\n")
    assert all("Meilisearch" in line for line in listed if "Typesense" in line)


def test_an_encrypted_sentence_stays_out_of_a_project_and_of_the_disk(vault, talk, left_off):
    ill = "I was diagnosed with sarcoidosis, so we decided to pause the launch."
    talk(20, "atlas", ill, "I added the banner.", files=["docs/sarcoidosis_leave.md", "banner.js"])
    assert "in banner.js" in (state := left_off("where were we?", "atlas"))
    assert "sarcoidosis" not in state
    talk(21, "", ill, "I am sorry to hear that.")
    assert "sarcoidosis" in left_off("where were we?")
    vault.conversations.turn(origin("new"), "and?", "You had told me of the sarcoidosis.")
    vault.run("digest")
    assert places_with(vault, "sarcoidosis") == []


def test_claude_codes_branch_and_files_are_kept_with_the_reply(vault, hook, git, tmp_path):
    git(tmp_path, "init", "atlas")
    top, transcript = tmp_path / "atlas", tmp_path / "session.jsonl"

    def edit(id, path, failed=False):
        use = {"type": "tool_use", "id": id, "name": "Edit", "input": {"file_path": str(path)}}
        result = {"type": "tool_result", "tool_use_id": id, "is_error": failed}
        return [("assistant", [use]), ("user", [result])]

    said = [
        ("user", "Add the search"),
        *edit("1", top / "src/[[id]] #x.py"),
        *edit("2", top / "refused.py", failed=True),
        *edit("3", tmp_path / "outside.py"),
    ]
    records = (
        {
            "type": role,
            "uuid": f"{at:036}",
            "gitBranch": "feat/find",
            "message": {"content": content},
        }
        for at, (role, content) in enumerate(said)
    )
    transcript.write_text("\n".join(map(json.dumps, records)))
    event = {"cwd": str(top / "src"), "transcript_path": str(transcript), "session_id": "1"}
    last = {"hook_event_name": "Stop", "last_assistant_message": "Added the search box."}
    hook(vault.root, event | last, "claude")
    [note] = vault.root.glob("Episodes/*/*.md")
    assert "[branch: feat/find] [files: src/" in note.read_text()
    assert not any(words in note.read_text() for words in ("[[", " #x", "refused", "outside"))
    start = hook(
        vault.root, event | {"hook_event_name": "SessionStart", "session_id": "2"}, "claude"
    )
    assert "Done on branch feat/find in src/[[id]] #x.py: Added the search box." in str(start)


def test_the_bridge_takes_a_branch_and_files(vault, hook, left_off):
    turn = {"event": "turn", "message": "Add a map", "reply": "Added the map.", "branch": "maps"}
    place = origin("1", "atlas") | {"folder": "/code/atlas"}
    hook(vault.root, place | turn | {"files": ["/code/atlas/map.py", "../other.py"]}, "hermes")
    assert "Done on branch maps in map.py: Added the map." in left_off("", "atlas")


def test_a_compactions_work_in_progress_stays_in_its_project(vault):
    said = [{"role": "user", "content": "I am still working on the users migration"}]
    vault.conversations.compact(origin("1", "atlas"), said)
    assert "migration [scope: project atlas]" in read(vault, "NOW.md")
    assert "migration" not in vault.conversations.start(origin("2", "borealis"))
    vault.conversations.turn(origin("1", "atlas"), "go", "I finished the users migration.")
    assert "migration" not in read(vault, "NOW.md")
