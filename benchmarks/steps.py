"""What happens to a vault once markers are in it. A step that has nothing to act on plants one."""

from collections.abc import Callable
from datetime import timedelta
from functools import partial

from devices import git
from household import NOTES, OWNER, REMOTE, Household, guest_in
from markers import PERSONAL, PRIVATE, SECRET, TOKEN, Marker, sentence
from ways_in import WAYS, import_chat, plant

from vaultsync import VaultError
from vaultsync.jobs.schedule import JOBS
from vaultsync.sync.outgoing import OnSecrets

HAND_TOKEN = "token committed by hand"


def any_way(home: Household) -> str:
    """Turns are most of what a vault hears."""
    return home.chance.choice([*WAYS, *["owner's turn"] * 4, "guest's turn"])


def plant_any(home: Household, device: int) -> None:
    plant(home, device, any_way(home))


def sync(home: Household, device: int, secrets: OnSecrets = "hold") -> None:
    home.begin_step(device, "sync")
    home.touched.add(REMOTE)
    done = home.vault(device).sync(secrets=secrets)
    home.record.logged.append(repr(done.problems))
    assert done.offline if device in home.record.offline else done.ok, done
    _exchange_knowledge(home, device)


def _exchange_knowledge(home: Household, device: int) -> None:
    if device not in home.record.offline:
        known = home.record.known
        known[device] |= known[REMOTE]
        known[REMOTE] |= known[device]


def toggle_offline(home: Household, device: int) -> None:
    home.record.offline ^= {device}
    url = "../unplugged" if device in home.record.offline else "../remote"
    home.begin_step(device, f"the remote is {url}")
    git(home.vault(device).root, "remote", "set-url", "origin", url)


def run_job(home: Household, device: int, job: str = "") -> None:
    job = job or home.chance.choice([*JOBS, "digest", "digest"])
    home.begin_step(device, f"run {job}")
    home.tally[f"jobs/{job}"] += 1
    try:
        home.record.logged.append(repr(home.vault(device).run(job)))
    except VaultError:
        # It has no tickers.
        if job != "finance":
            raise


def wait(home: Household, device: int) -> None:
    home.begin_step(device, f"{(hours := home.chance.choice([2, 13, 26]))} hours pass")
    home.pass_time(timedelta(hours=hours))
    run_job(home, device)


def guest_asks(home: Household, device: int) -> None:
    """A catch-up tells only what has changed since the last one, so there must be earlier ones."""
    home.begin_step(device, "a guest asks")
    answer = home.hook(device, {"event": "prompt", **guest_in(-202), "message": "What is new?"})
    home.record.told_others.append(answer["text"])


def prompt(home: Household, device: int) -> None:
    home.begin_step(device, "the owner asks")
    home.hook(device, {"event": "prompt", **OWNER, "message": "What is new?"})
    home.vault(device).rooms.catchup("hub")


def finish_work(home: Household, device: int, most: int = 2) -> None:
    """Each of these quotes its subject somewhere else, such as in the daily note."""
    vault = home.vault(device)
    tasks = vault.tasks.list(state=["open", "waiting"])
    acts: list[Callable[[], object]] = [partial(vault.tasks.finish, task.id) for task in tasks]
    acts += (partial(vault.decisions.pick, d.uid, "1") for d in vault.decisions.list(state="open"))
    acts += (partial(vault.drafts.accept, draft.uid) for draft in vault.drafts.list(state="open"))
    acts += (partial(vault.facts.verify, fact.id) for fact in vault.facts.list())
    home.begin_step(device, "finish work")
    for act in home.chance.sample(acts, min(most, len(acts))):
        act()


def _target(home: Household, device: int, even_forgotten: bool = False) -> Marker:
    known = home.record.known[device]
    present = [
        marker
        for marker in home.record.markers
        if marker.is_kept and marker.planted in known and marker.erased not in known
        if even_forgotten or not marker.is_forgotten(known)
    ]
    if present:
        return home.chance.choice(present)
    return plant(home, device, "owner's turn", home.chance.choice([PERSONAL, PRIVATE]))


def forget(home: Household, device: int, how: str = "") -> None:
    marker, vault = _target(home, device), home.vault(device)
    # Only the command takes a note's name, since that must be confirmed.
    ways = ["command"] if "title" in marker.way else ["command", "tool", "chat"]
    how = how or home.chance.choice(ways)
    step = home.begin_step(device, f"forget {marker.word} by {how}")
    before = {one.id for one in vault.forgetting.undoable()}
    if how == "command":
        found = vault.forgetting.find(marker.word)
        matches = [match for match in found if match.sure or match.why == "name"]
        vault.forgetting.remove(matches, can_undo=home.chance.random() < 0.5)
    elif how == "tool":
        event = {"event": "tool", "name": "forget", "arguments": {"what": marker.word}}
        assert "result" in (answer := home.hook(device, OWNER | event)), answer
    else:
        said = OWNER | {"message": f"Please forget what I told you about {marker.word}."}
        home.hook(device, said | {"event": "prompt"})
        home.hook(device, said | {"event": "turn", "reply": f"I have forgotten {marker.word}."})
    marker.forgettings[step] = None
    for id in {one.id for one in vault.forgetting.undoable()} - before:
        home.record.undoable[id] = marker.word, step


def undo(home: Household, device: int) -> None:
    forgetting, record = home.vault(device).forgetting, home.record

    def own() -> list[str]:
        ids = {one.id for one in forgetting.undoable()}
        mine = (
            id
            for id, (_, step) in record.undoable.items()
            if record.steps[step - 1][0] == f"{device}"
        )
        return [id for id in mine if id in ids]

    if not own():
        forget(home, device)
    for id in own()[-1:]:
        word, forgot = record.undoable.pop(id)
        step = home.begin_step(device, f"undo the forgetting of {word}")
        forgetting.undo(id)
        next(marker for marker in record.markers if marker.word == word).forgettings[forgot] = step


def erase(home: Household, device: int) -> None:
    marker, erasing = _target(home, device, even_forgotten=True), home.vault(device).erasing
    step = home.begin_step(device, f"erase {marker.word}")
    home.touched.add(REMOTE)
    done = erasing.finish()
    if matches := [
        match for match in erasing.find(marker.word) if match.sure or match.why == "name"
    ]:
        done = erasing.erase(matches)
    marker.forgettings[step], marker.erased = None, marker.erased or step
    if done:
        assert done.here and done.on_remote != (device in home.record.offline), done
        _exchange_knowledge(home, device)


def resend(home: Household, device: int) -> None:
    if not home.record.turns:
        plant(home, device, "owner's turn")
    turn = home.chance.choice(home.record.turns)
    home.begin_step(device, f"resend {turn['message']}")
    home.hook(device, turn)


def import_again(home: Household, device: int) -> None:
    if not home.record.imported:
        plant(home, device, "import")
    home.begin_step(device, "import again")
    import_chat(home, device)


def _give_up(home: Household, text: str) -> None:
    for marker in home.record.markers:
        if marker.word in text.lower():
            marker.is_kept = False


def restore(home: Household, device: int) -> None:
    """Puts back an old version of a note. That may drop what the note has gained since."""
    vault = home.vault(device)
    changed = git(vault.root, "log", "-z", "-8", "--format=", "--name-only", "--", "*.md")
    paths = sorted({path for path in changed.split("\0") if (vault.root / path).is_file()})
    path = home.chance.choice(paths)
    versions = vault.notes.versions(path)
    at = home.chance.randrange(len(versions))
    home.begin_step(device, f"restore {path}, {at} versions back")
    _give_up(home, repr(vault.notes.read(path)))
    try:
        _give_up(home, repr(vault.restore(path, versions[at].commit)))
    except VaultError as refusal:
        home.record.logged.append(str(refusal))
        home.tally["steps/restore, refused"] += 1


def delete_a_line(home: Household, device: int) -> None:
    """History still has the line, and must keep it as private as it was."""
    file = (vault := home.vault(device)).root / home.chance.choice(NOTES)
    lines = file.read_text().splitlines(keepends=True)
    line = lines.pop() if len(lines) > 2 else ""
    home.begin_step(device, f"delete {line!r}")
    _give_up(
        home,
        repr(vault.notes.read(file.relative_to(vault.root).as_posix()))
        if "[sealed" in line
        else line,
    )
    file.write_text("".join(lines))
    vault.close()
    home.record.logged.append(repr(vault.commit().problems))


def commit_a_token(home: Household, device: int) -> None:
    """The sync must hold it back. Its owner then takes it out, and has the commit masked."""
    vault, (word, text) = home.vault(device), sentence(home.chance, TOKEN)
    step = home.begin_step(device, f"{HAND_TOKEN}: {text}")
    home.record.markers.append(Marker(word, text, SECRET, HAND_TOKEN, device, step, False))
    home.tally.update([f"markers/{SECRET}", f"ways in/{HAND_TOKEN}"])
    (vault.root / (path := f"Inbox/deploy {step}.md")).write_text(f"- {text}\n")
    git(vault.root, "add", path)
    git(vault.root, "commit", "--no-verify", "-m", "By hand", path)
    home.touched.add(REMOTE)
    home.record.logged.append(repr(vault.sync().problems))
    (vault.root / path).write_text("- The token is in the safe\n")
    vault.close()
    if device in home.record.offline:
        toggle_offline(home, device)
    sync(home, device, secrets="mask")


Step = Callable[[Household, int], object]

# How often each is taken. Those that cost most are the rarest.
STEPS: dict[Step, float] = {
    plant_any: 40,
    run_job: 16,
    sync: 13,
    forget: 9,
    undo: 3,
    resend: 4,
    import_again: 2,
    restore: 3,
    delete_a_line: 2,
    guest_asks: 2,
    prompt: 2,
    finish_work: 3,
    wait: 3,
    toggle_offline: 1,
    erase: 1.5,
    commit_a_token: 0.5,
}
