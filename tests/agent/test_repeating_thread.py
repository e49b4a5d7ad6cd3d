import threading
import time

from vaultsync.agent.repeating_thread import Pace, RepeatingThread, retry_delay
from vaultsync.errors import VaultError


def test_retries_back_off_up_to_the_longest_delay():
    delays = [retry_delay(failures, 300) for failures in (1, 2, 3, 4, 5000)]
    assert delays == sorted(delays)
    assert delays[0] <= 2
    assert 240 <= delays[-1] <= 300


def test_a_thread_outlives_any_failure_and_reports_it():
    outcomes, reports, done = [VaultError("No room."), KeyError("hush")], [], threading.Event()

    def work():
        if outcomes:
            raise outcomes.pop(0)
        return True

    def report(name, failure):
        reports.append(failure)
        if failure is None:
            done.set()

    thread = RepeatingThread("test", work, report, every=1000, longest_retry=0.01)
    thread.start()
    thread.wake()
    assert done.wait(30)
    thread.stop()
    thread.join(30)
    assert reports == ["No room.", "KeyError; the agent's log has the traceback.", None]
    assert not thread.is_alive()


def test_a_chore_that_is_always_costly_is_run_less_often():
    pace, waits = Pace(60, allowance=0.001), []
    for _ in range(2):
        with pace.measuring():
            until = time.thread_time() + 0.002
            while time.thread_time() < until:
                pass
        waits.append(pace.seconds * pace.is_resting())
    assert waits[0] == 0 and 120 <= waits[1] <= 30 * 60
