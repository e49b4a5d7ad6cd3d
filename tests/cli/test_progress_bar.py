import time

from vaultsync.cli.output import ProgressBar


def test_long_work_says_so_once_on_standard_error(capsys):
    progress = ProgressBar()
    progress("Indexing notes", 0, 3)
    time.sleep(0.8)
    for done in (1, 2, 3):
        progress("Indexing notes", done, 3)
    assert capsys.readouterr() == ("", "Indexing notes...\n")
