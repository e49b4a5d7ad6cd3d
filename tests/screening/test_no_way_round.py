"""A new feature must screen its text. These lists say who need not, and why."""

import ast
from pathlib import Path

import vaultsync

PACKAGE = Path(vaultsync.__file__).parent
MODULES = {
    file.relative_to(PACKAGE).with_suffix("").as_posix(): ast.parse(file.read_text())
    for file in PACKAGE.rglob("*.py")
}
WRITES = {"write_within_cap", "save_note"}
# Each of these uses a module of `screening`, or one of its callers that is named here.
THROUGH = {
    "chat/gist": "file_sentence",
    "chat/inbox": "file_sentence",
    "memory/facts/fact_writes": "FactPlan",
    "memory/journal/api": "entry_body",
    "memory/remember/api": "file_sentence",
    "notebook/api": "with_visible_text",
}
NO_NEW_TEXT = {
    "chat/project_api": "ties a room to a project",
    "cli/demo": "writes the demo's own text",
    "conflicts/api": "picks among stored versions",
    "jobs/finance": "public prices and headlines, which the feed masks and escapes",
    "jobs/mirror": "sets flags",
    "memory/hot/eviction": "moves stored lines",
    "work/views": "quotes stored notes, without what is encrypted",
}
STEPS = {"inert", "inert_line", "inert_sentence", "inert_body", "mask_conversation"}
MAY_TAKE_A_STEP = {
    "chat/recent_messages": "writes no note, and encrypts all that it keeps",
    "feeds/feed_items": "masks what is fetched; its lines are screened on their way to a note",
    "memory/entities/entity_notes": "labels a link with a stored name",
    "memory/facts/fact_changes": "a fact is encrypted whole, in a format of its own",
    "memory/hot/hot_entries": "looks up stored words",
    "work/tasks/task_log": "the escape that it hands to the screener",
}


def imports(tree):
    found = (node for node in ast.walk(tree) if isinstance(node, ast.ImportFrom))
    return {(node.module or "", alias.name) for node in found for alias in node.names}


def writes_notes(tree):
    def is_write(function):
        if isinstance(function, ast.Attribute):
            return function.attr == "write" and "call" in ast.unparse(function.value)
        return getattr(function, "id", "") in WRITES

    return any(isinstance(node, ast.Call) and is_write(node.func) for node in ast.walk(tree))


def screens_text(name, tree):
    return name.startswith("screening/") or any(
        module.startswith("vaultsync.screening") or imported == THROUGH.get(name)
        for module, imported in imports(tree)
    )


def test_whatever_writes_a_note_screens_its_text():
    writers = {name: tree for name, tree in MODULES.items() if writes_notes(tree)}
    others = {name for name, tree in writers.items() if not screens_text(name, tree)}
    assert others == set(NO_NEW_TEXT)


def test_no_feature_takes_only_one_step_of_screening():
    takers = {name for name, tree in MODULES.items() if STEPS & {n for _, n in imports(tree)}}
    assert {name for name in takers if not name.startswith("screening/")} == set(MAY_TAKE_A_STEP)
