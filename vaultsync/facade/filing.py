"""`Vault.remember`, `add_entity` and `link_entities`: one line, written where it belongs."""

import datetime
from collections.abc import Callable

from vaultsync.audience import Audience
from vaultsync.facade.hot import write_with_room
from vaultsync.index.catalog import Catalog
from vaultsync.memory.entity_notes import NoteEdit
from vaultsync.memory.people_index import listing_edit
from vaultsync.memory.remember import Written, file_sentence, single_day
from vaultsync.session import Call
from vaultsync.store.files import readable_text


def remember(call: Call, text: str, kind: str | None, date: str | datetime.date | None) -> Written:
    day = call.now.date() if date is None else single_day(date, call.now.date())
    filing = file_sentence(text, kind, day, call.settings)
    subject = f"log: {day}" if filing.kind == "event" else f"remember: {filing.kind}"
    saved, _ = write_with_room(call, {filing.path: filing.add_to}, subject)
    line = saved.lines.get(filing.path)
    where = filing.line_in(readable_text(call.session.repo.root, filing.path) or "") or line or 1
    return Written(filing.path, where, filing.kind, bool(line), saved.held, saved.warnings)


def edit_entity(call: Call, plan: Callable[[Catalog], NoteEdit], verb: str) -> Written:
    edit = call.read(plan)
    edits = {edit.path: edit.apply}
    listing = call.settings.layout.people_index
    if edit.entity.type == "person" and call.audience.sees(listing):
        public, whole = (
            call.index.catalog(Audience.named(name, call.settings)) for name in ("shared", "owner")
        )
        edits[listing] = listing_edit(public, whole, edit.entity)
    saved = call.write(edits, f"entity: {verb} {edit.entity.type}")
    line = saved.lines.get(edit.path)
    return Written(edit.path, line or 1, edit.entity.type, bool(line), saved.held)
