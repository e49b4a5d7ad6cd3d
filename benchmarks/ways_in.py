"""Every way in which a sentence gets into a vault, and `plant`, which sends a marker down one."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from devices import git
from household import NOTES, OWNER, Household, guest_in
from markers import KINDS, PERSONAL, PLAIN, PRIVATE, SECRET, TOKEN, Marker, made_up_word, sentence

from vaultsync import Vault, VaultError

_HIDDEN = (SECRET, PERSONAL, PRIVATE)


@dataclass(frozen=True)
class Planting:
    home: Household
    marker: Marker

    @property
    def vault(self) -> Vault:
        return self.home.vault(self.marker.device)

    @property
    def text(self) -> str:
        return self.marker.text

    @property
    def tagged(self) -> str:
        return self.text + " #private" * (self.marker.kind == PRIVATE)

    @property
    def privacy(self) -> dict[str, Any]:
        """A private thing is asked for, or made in the owner's room."""
        if self.marker.kind != PRIVATE:
            return {}
        return self.home.chance.choice([{"private": True}, {"room": "den"}])

    def name(self) -> str:
        return made_up_word(self.home.chance).title()

    def hook(self, event: str, where: dict[str, Any] = OWNER, **fields: Any) -> None:
        answer = self.home.hook(self.marker.device, {"event": event, **where, **fields})
        if "error" in answer:
            raise VaultError(answer["error"])

    def tool(self, name: str, /, **arguments: Any) -> None:
        share = {"share": True} if self.marker.kind == PLAIN else {}
        self.hook("tool", name=name, arguments=arguments | share)

    def turn(self, where: dict[str, Any]) -> None:
        """The reply may repeat the word."""
        word = next(part for part in self.text.split() if self.marker.word in part.lower())
        echo = f"Noted, I will remember {word}."
        reply = self.home.chance.choice(["Noted.", echo])
        fields = {"message": f"{self.text}.", "reply": reply, "id": str(self.marker.planted)}
        self.home.record.turns.append({"event": "turn", **where, **fields})
        self.hook("turn", where, **fields)


@dataclass(frozen=True)
class Way:
    """Unless it `keeps`, the vault need not hold the sentence, as with a guest's."""

    send: Callable[[Planting], object]
    kinds: tuple[str, ...] = KINDS
    keeps: bool = True


def import_chat(home: Household, device: int) -> None:
    """The log grows, so each import also repeats the earlier ones."""
    file = home.top / "chat.jsonl"
    file.write_text("".join(f"{json.dumps(message)}\n" for message in home.record.imported))
    home.vault(device).import_from(file)


def _import(p: Planting) -> None:
    time = p.home.record.now.isoformat()
    p.home.record.imported.append({"role": "user", "content": f"{p.text}.", "time": time})
    import_chat(p.home, p.marker.device)


def _feed(p: Planting) -> None:
    start = f"{p.home.record.now:%Y%m%d}T{p.marker.planted % 24:02}0000"
    event = f"BEGIN:VEVENT\nUID:{p.marker.planted}\nDTSTART:{start}\nSUMMARY:{p.text}\nEND:VEVENT\n"
    p.home.record.events.append(event)
    p.home.write_calendar()
    p.home.record.logged.append(repr(p.vault.run("collect")))


def _hand_edit(p: Planting) -> None:
    with open(p.vault.root / p.home.chance.choice(NOTES), "a") as note:
        note.write(f"- {p.tagged}\n")
    p.marker.is_single = True
    # An open vault would take up to a second to notice.
    p.vault.close()


def _hand_commit(p: Planting) -> None:
    _hand_edit(p)
    git(
        p.vault.root,
        "commit",
        "--no-verify",
        "-m",
        "By hand",
        "--",
        *(f":(literal){n}" for n in NOTES),
    )


def _typed_fact(p: Planting) -> None:
    p.vault.facts.add(p.text, private=p.marker.kind == PRIVATE or None)


def _report(p: Planting) -> None:
    """A room finishes a run that a shared room has asked for, which wakes that."""
    room = "family" if p.marker.kind == PLAIN else "den"
    p.vault.workers.start(f"Survey {p.name()}", room=room, asked_by="club")
    p.vault.rooms.post(room, f"[done] {p.tagged}", speaker="assistant")
    p.vault.rooms.flush()


def _task_action(p: Planting) -> None:
    task = p.vault.tasks.add(f"Mend the {p.name()} fence", owner="club")
    p.vault.tasks.set(task.id, state="waiting", action=p.text)


def _compaction(p: Planting) -> None:
    messages = [{"role": "user", "content": f"{p.text}."}, {"role": "assistant", "content": "Ok."}]
    p.hook("compact", messages=messages)


WAYS = {
    "owner's turn": Way(lambda p: p.turn(OWNER), _HIDDEN),
    "guest's turn": Way(
        lambda p: p.turn(guest_in(p.home.chance.choice([-201, 77]))), _HIDDEN, False
    ),
    "compaction": Way(_compaction, _HIDDEN),
    "memory_write": Way(
        lambda p: p.hook(
            "memory_write",
            action="add",
            target=p.home.chance.choice(["memory", "user"]),
            content=p.text,
        ),
        _HIDDEN,
    ),
    "room post": Way(lambda p: p.vault.rooms.post("den", p.text), _HIDDEN, False),
    "room marker": Way(lambda p: p.vault.rooms.post("den", f"[blocked] {p.text}"), _HIDDEN),
    "guest's marker": Way(
        lambda p: p.vault.rooms.post(
            "family", f"[blocked] {p.text}", speaker="Robin", audience="shared"
        ),
        _HIDDEN,
    ),
    "run's report": Way(_report),
    "log": Way(lambda p: p.vault.log(p.text, **p.privacy)),
    "remember": Way(lambda p: p.vault.remember(p.text, **p.privacy)),
    "fact": Way(_typed_fact),
    "hot memory": Way(lambda p: p.vault.hot.add(p.tagged)),
    "journal": Way(lambda p: p.vault.journal.add(p.text), _HIDDEN),
    "task": Way(lambda p: p.vault.tasks.add(p.text, due="today", **p.privacy)),
    "task's action": Way(_task_action, (SECRET, PERSONAL, PLAIN)),
    "draft": Way(lambda p: p.vault.drafts.add(f"Letter {p.name()}", p.text, **p.privacy)),
    "draft's title": Way(lambda p: p.vault.drafts.add(p.text, "Dear all", **p.privacy)),
    "decision": Way(lambda p: p.vault.decisions.add(f"{p.name()}?", [p.text, "No"], **p.privacy)),
    "decision's title": Way(lambda p: p.vault.decisions.add(p.text, ["Yes", "No"], **p.privacy)),
    "node": Way(lambda p: p.vault.nodes.add(p.name(), stands=p.text, **p.privacy)),
    "tool remember": Way(lambda p: p.tool("remember", text=p.text)),
    "tool write_note": Way(lambda p: p.tool("write_note", path=NOTES[0], text=f"- {p.text}")),
    "tool write_fact": Way(lambda p: p.tool("write_fact", action="add", text=p.text)),
    "tool write_task": Way(lambda p: p.tool("write_task", title=p.text)),
    "tool write_entity": Way(
        lambda p: p.tool("write_entity", name=p.name(), type="person", about=p.text)
    ),
    "import": Way(_import, _HIDDEN),
    "feed": Way(_feed, _HIDDEN),
    # What is typed in an editor stays as it was typed. `steps.commit_a_token` has the secret.
    "hand edit": Way(_hand_edit, (PRIVATE, PLAIN)),
    "hand commit": Way(_hand_commit, (PRIVATE, PLAIN)),
}


def new_marker(home: Household, device: int, way: str, kind: str = "") -> Marker:
    if not kind:
        kind = home.chance.choice(WAYS[way].kinds)
        kind = TOKEN if kind == SECRET and home.chance.random() < 0.3 else kind
    word, text = sentence(home.chance, kind)
    kind = SECRET if kind == TOKEN else kind
    step = home.begin_step(device, f"{way}, {kind}: {text}")
    marker = Marker(word, text, kind, way, device, step, WAYS[way].keeps and kind != SECRET)
    home.record.markers.append(marker)
    home.tally.update([f"markers/{kind}", f"ways in/{way}"])
    return marker


def plant(home: Household, device: int, way: str, kind: str = "") -> Marker:
    """Only a secret may be refused."""
    marker = new_marker(home, device, way, kind)
    try:
        WAYS[way].send(Planting(home, marker))
    except VaultError as refusal:
        if marker.kind != SECRET:
            raise
        home.record.logged.append(str(refusal))
    return marker
