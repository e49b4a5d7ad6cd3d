import threading

from vaultsync.agent.main_loop import RepeatingThread, retry_delay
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
