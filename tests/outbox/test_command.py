"""The outbox, sending to real commands. They run in the folder of the device's settings."""

import subprocess
import sys

import pytest

from tests.vault_helpers import read
from vaultsync import Vault
from vaultsync.settings.device import config_file, config_folder

KEEP = "head -n 1 >> got"
UNLESS_DOWN = ["sh", "-c", f"echo $VAULTSYNC_WAKE_KEY >> tries; test -e down && exit 3; {KEEP}"]


def lines(name):
    file = config_folder() / name
    return file.read_text().splitlines() if file.exists() else []


@pytest.fixture
def down(wake):
    wake(command=UNLESS_DOWN)
    (flag := config_folder() / "down").touch()
    return flag


@pytest.fixture
def post(vault):
    def start(text):
        command = [sys.executable, "-m", "vaultsync", "-C", str(vault.root), "room", "post"]
        return subprocess.Popen([*command, "kitchen", text], stdout=subprocess.DEVNULL)

    return start


def test_the_text_goes_on_stdin_and_no_shell_reads_anything(wake, block):
    wake(command=["tee", "got", "$HOME; touch made"])
    text = "Café 菜园 $(touch made); `touch made` 'a' \\n"
    assert block(text).woken == ["hub"]
    assert lines("got") == [f"kitchen is blocked: {text}", "kitchen (Rooms/kitchen.md)"]
    made = {path.name for path in config_folder().iterdir()}
    assert made == {"config.yaml", "conversations.salt", "got", "$HOME; touch made"}


def test_the_command_is_told_the_vault_the_room_and_the_uid(vault, wake):
    names = ["VAULTSYNC_VAULT", "VAULTSYNC_WAKE_ROOM", "VAULTSYNC_WAKE_UID"]
    wake(command=["sh", "-c", f"printenv {' '.join(names)} > got"])
    [decision] = vault.rooms.post("kitchen", "[decision] Which? slate | oak").decisions
    assert lines("got") == [str(vault.root), "hub", decision.uid]


def test_a_failure_is_kept_and_then_sent_in_order_and_once(vault, down, block, unsent):
    first = block("One")
    assert (first.woken, first.unsent) == ([], ["hub"])
    block("Two")
    assert unsent() == ["2 wake-ups for hub are unsent: its command exited with 3."]
    down.unlink()
    with Vault(vault.root) as later:
        assert later.rooms.flush().sent == ["hub", "hub"]
        assert later.rooms.flush().sent == []
    assert lines("got") == ["kitchen is blocked: One", "kitchen is blocked: Two"]
    *again, other = lines("tries")
    assert len(again) == 3 and len({*again}) == 1 and other not in again
    assert unsent() == []


def test_the_pause_between_retries_doubles(vault, down, block, monkeypatch):
    block()
    tried = []
    for second in range(40):
        monkeypatch.setenv("VAULTSYNC_NOW", f"2031-03-20T10:00:{second:02}")
        before = len(lines("tries"))
        vault.rooms.flush(force=False)
        tried += [second] * (len(lines("tries")) - before)
    assert tried == [0, 5, 15, 35]


@pytest.mark.parametrize("now", ["2030-01-01T10:00", "2033-01-01T10:00"])
def test_neither_age_nor_a_clock_set_back_loses_a_wake_up(vault, down, block, monkeypatch, now):
    block()
    vault.rooms.flush()
    down.unlink()
    monkeypatch.setenv("VAULTSYNC_NOW", now)
    vault.run("digest")
    assert lines("got") == ["kitchen is blocked: No tiles"]


@pytest.mark.parametrize(
    ("target", "cause"),
    [
        ({"command": ["./absent"]}, "could not be started (No such file or directory)"),
        ({"command": ["sleep", "600"], "timeout_seconds": 0.2}, "did not end within 0.2 seconds"),
        ({"command": ["sh", "-c", "kill $$"]}, "was ended by signal 15"),
    ],
)
def test_a_command_that_does_not_confirm_is_named(wake, block, unsent, target, cause):
    wake(**target)
    assert block().unsent == ["hub"]
    assert unsent() == [f"A wake-up for hub is unsent: its command {cause}."]


def test_a_post_that_is_killed_while_it_sends_is_sent_again(vault, wake, post, unsent):
    wake(command=["sh", "-c", "kill -9 $PPID"])
    assert post("[blocked] No tiles").wait() == -9
    assert unsent() == ["A wake-up for hub is unsent: the last attempt has not been confirmed."]
    wake(command=["sh", "-c", KEEP])
    assert vault.rooms.flush().sent == ["hub"]
    assert lines("got") == ["kitchen is blocked: No tiles"]


def test_posts_from_several_processes_are_each_sent_once(vault, wake, post, unsent):
    wake(command=["sh", "-c", f"sleep 0.2; {KEEP}"])
    assert [process.wait() for process in [post(f"[blocked] On {n}") for n in range(4)]] == [0] * 4
    assert sorted(lines("got")) == [f"kitchen is blocked: On {n}" for n in range(4)]
    assert read(vault, "Rooms/kitchen.md").count("[blocked]") == 4
    assert unsent() == []


def test_the_woken_command_can_use_the_vault(wake, block):
    catchup = '"$0" -m vaultsync room catchup hub > got'
    wake(command=["sh", "-c", catchup, sys.executable], timeout_seconds=120)
    assert block().woken == ["hub"]
    assert lines("got")[1:] == ["- kitchen is blocked: No tiles (Rooms/kitchen.md)"]


def test_one_rooms_failure_holds_up_no_other(vault, block):
    config_file().write_text(
        "wake:\n  default:\n    command: [tee, got]\n  rooms:\n    hub:\n      command: ['false']\n"
    )
    block()
    vault.workers.start("Sand the floor", room="kitchen", asked_by="home")
    assert vault.rooms.post("kitchen", "[done] Sanded").woken == ["home"]


def test_with_no_target_the_news_waits_for_the_catch_up(vault, block, wake, unsent):
    posted = block()
    assert (posted.woken, posted.unsent, unsent()) == ([], [], [])
    wake(command=["tee", "got"])
    assert vault.rooms.flush().sent == []
    assert "No tiles" in vault.rooms.catchup("hub").text


def test_a_misspelt_setting_loses_nothing(vault, wake, block):
    wake(comand=["tee", "got"])
    assert block().unsent == ["hub"]
    [problem] = vault.status().problems
    assert "comand" in str(problem) and str(problem).endswith("Remove or rename it.")
    wake(command=["tee", "got"])
    assert vault.rooms.flush().sent == ["hub"]


def test_synced_settings_cannot_name_a_command(vault, block, tmp_path):
    with (vault.root / "vaultsync.yaml").open("a") as settings:
        settings.write(f"wake:\n  default:\n    command: [touch, {tmp_path / 'made'}]\n")
    assert block().woken == []
    assert not (tmp_path / "made").exists()


def test_what_is_private_is_dropped_if_its_room_became_shared_meanwhile(vault, down, block):
    block("The ring is late")
    assert "ring" not in str(vault.status("shared").problems)
    down.unlink()
    vault.rooms.set("hub", "shared")
    done = vault.rooms.flush()
    assert (done.sent, done.unsent, lines("got")) == ([], [], [])
