import threading

from vaultsync.agent.file_watcher import RecentSaves, watch_changes


class Time:
    now = 0.0

    def __call__(self):
        return self.now


def test_a_folder_that_is_made_between_two_watches_is_watched_too(tmp_path, save, until):
    changes = watch_changes(tmp_path, False, threading.Event())
    next(changes)
    (tmp_path / "Boat").mkdir()
    until(lambda: "Boat" in next(changes))
    save(tmp_path, {"Shed/Loft/saw.md": "Blunt.\n"})
    until(lambda: "Shed/Loft/saw.md" in next(changes))
    save(tmp_path, {"Shed/Loft/axe.md": "Sharp.\n"})
    until(lambda: "Shed/Loft/axe.md" in next(changes))


def test_each_save_restarts_the_wait_of_its_own_file_only():
    time = Time()
    saves = RecentSaves(3, time)
    saves.add(["a.md", "b.md"])
    time.now = 2
    saves.add(["b.md"])
    time.now = 3
    assert saves.unsettled() == {"b.md"}
    assert saves.take_settled() == ["a.md"]
    assert saves.take_settled() == []


def test_typing_without_a_pause_still_settles_once_a_minute():
    time, settled = Time(), []
    saves = RecentSaves(3, time)
    for time.now in range(130):
        saves.add(["a.md"])
        settled += [time.now] * len(saves.take_settled())
    assert settled == [60, 121]
