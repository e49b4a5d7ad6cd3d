"""An open vault reads only the lines that are new to it. It must answer as a fresh one does."""

from vaultsync import Vault
from vaultsync.memory.facts.fact_cache import facts_for_index
from vaultsync.privacy.encryption import key_file
from vaultsync.screening.known_words import known_words

LONG_TERM = "Facts/long-term.md"


def overlay_of(vault):
    with vault._session.call() as call:
        return facts_for_index(call)


def known(vault):
    with Vault(vault.root) as fresh:
        assert vault.facts.list() == fresh.facts.list()
        assert overlay_of(vault).notes == overlay_of(fresh).notes
    return " ".join(fact.text for fact in vault.facts.list())


def hides(vault, word):
    with vault._session.call() as call:
        return known_words(call).is_echo(word)


def test_every_kind_of_change_is_seen(vault, git, save):
    crates = [f"- 2031-03-01: Crate {n} holds the anvil [id: fc{n}]\n" for n in range(6)]
    text = "".join(["# Facts\n\n", *crates[:3], "\n## Shed\n\n", *crates[3:]])
    save(vault.root, {LONG_TERM: text})
    vault.commit()
    assert "Crate 4 holds the anvil" in known(vault)

    personal = vault.facts.add("Takes levothyroxine daily")
    assert "levothyroxine" in known(vault) and hides(vault, "levothyroxine")
    before = overlay_of(vault).notes[0][1][1:]
    vault.facts.add("Atlas deploys from main")
    after = overlay_of(vault).notes[0][1][1:]
    assert [old is new for old, new in zip(before, after, strict=True)] == [
        piece.level == 0 for piece in before
    ]

    text = text.replace(crates[0], "").replace("4 holds the anvil", "4 holds the oboe")
    save(vault.root, {LONG_TERM: text.replace("## Shed", "## Shed #private")})
    assert "Crate 4 holds the oboe" in known(vault)
    assert len(vault.facts.list(audience="shared")) == 3

    assert vault.sync().ok
    git(vault.root.parent, "clone", "-q", "remote", "other")
    other = vault.root.parent / "other"
    save(other, {LONG_TERM: (other / LONG_TERM).read_text().replace("2 holds", "2 lacks")})
    git(other, "commit", "-qam", "Edit")
    git(other, "push", "-q")
    vault.facts.add("Daughter is Ines", personal=False)
    assert vault.sync().ok
    assert "Crate 2 lacks" in known(vault)

    file = key_file(vault.settings.keys[0])
    key = file.read_bytes()
    file.unlink()
    assert "levothyroxine" not in known(vault) and not hides(vault, "levothyroxine")
    file.write_bytes(key)
    assert "levothyroxine" in known(vault)

    vault.facts.forget(personal.id)
    assert "levothyroxine" not in known(vault) and not hides(vault, "levothyroxine")
