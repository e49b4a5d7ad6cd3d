import json
import shlex
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from vaultsync.store.setup.vault_init import initialise

PLAN = "Work/Plan.md"
TOKEN = "ghp_" + "a1B2c3D4e5F6" * 3


def test_with_no_remote_it_just_commits(laptop):
    laptop.git("remote", "remove", "origin")
    result = laptop.append(PLAN, "- x").sync()
    assert (result.committed, result.remote, result.pushed) == ([PLAN], None, False)


def test_offline_it_commits_and_says_so_until_the_remote_is_back(laptop, remote):
    away = remote.rename(remote.with_name("unplugged"))
    result = laptop.append(PLAN, "- x").try_sync()
    assert (result.ok, result.offline, result.committed) == (False, True, [PLAN])
    assert [problem.kind for problem in laptop.problems()] == ["offline"]
    away.rename(remote)
    assert laptop.sync().pushed and laptop.problems() == []


def test_a_push_that_another_device_beats_is_merged_and_retried(laptop, phone, remote, git):
    phone.append(PLAN, "- oil the gate").commit()
    push = f'env -i PATH="$PATH" git -C {shlex.quote(str(phone.root))} push -q'
    laptop.hook("pre-push", f'rm "$0"; {push}')
    assert laptop.append(PLAN, "- buy twine").sync().received == [PLAN]
    text = git(remote, "show", f"HEAD:{PLAN}")
    assert "oil the gate" in text and "buy twine" in text


def test_a_remote_that_refuses_is_quoted(laptop, remote, save):
    save(remote, {"hooks/pre-receive": "#!/bin/sh\necho closed for repairs; exit 1\n"})
    (remote / "hooks/pre-receive").chmod(0o755)
    result = laptop.append(PLAN, "- x").try_sync()
    assert not result.offline and "closed for repairs" in str(result.problems[0])


def test_two_vaults_that_each_ran_init_join_whatever_their_branches(laptop, device, tmp_path):
    desk = device(initialise(tmp_path / "desk").root)
    desk.git("branch", "-m", "master")
    desk.git("remote", "add", "nas", "../remote")
    desk.save({PLAN: "- build a cold frame\n"}).sync()
    laptop.sync()
    assert desk.head() == laptop.head()
    assert desk.git("rev-parse", "--abbrev-ref", "@{upstream}") == "nas/main"
    assert "cold frame" in laptop.read(PLAN) and "north bed" in laptop.read(PLAN)


def test_a_side_branch_is_not_merged_into_the_main_one(laptop, remote, git):
    before = laptop.head()
    laptop.git("switch", "-qc", "trial")
    laptop.append(PLAN, "- x").sync()
    assert git(remote, "rev-parse", "main", "trial").split() == [before, laptop.head()]


def test_a_renamed_remote_branch_is_followed(laptop, remote, git):
    git(remote, "branch", "-m", "main", "trunk")
    laptop.append(PLAN, "- x").sync()
    assert git(remote, "branch", "--format=%(refname:short)").split() == ["trunk"]


def test_syncs_at_the_same_time_all_succeed(laptop, phone):
    laptop.append(PLAN, "- buy twine")
    phone.append(PLAN, "- oil the gate")
    with ThreadPoolExecutor() as pool:
        list(pool.map(lambda device: device.sync(), [laptop, laptop, phone]))
    laptop.sync()
    assert [laptop.read(PLAN).count(words) for words in ("twine", "gate")] == [1, 1]


def test_the_command_reports_and_exits_1_when_a_file_is_held(laptop):
    command = [sys.executable, "-m", "vaultsync", "-C", laptop.root, "sync", "--json"]
    laptop.append(PLAN, "- x").save({"Work/Keys.md": f"- {TOKEN}\n"})
    result = subprocess.run(command, capture_output=True, text=True)
    report = json.loads(result.stdout)
    assert (result.returncode, report["committed"], report["pushed"]) == (1, [PLAN], True)
    assert report["problems"][0]["path"] == "Work/Keys.md"
