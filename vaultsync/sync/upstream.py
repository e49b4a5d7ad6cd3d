"""Which remote and which of its branches a vault syncs with; fetching it and pushing to it."""

import re
from contextlib import suppress
from pathlib import Path

from vaultsync.errors import Problem
from vaultsync.store import git_locks
from vaultsync.store.git import Git, GitError
from vaultsync.store.repository import Repository
from vaultsync.sync.network import Remote, SyncError

_HEADS = "refs/heads/"
_FETCH = "fetch --progress --no-tags --no-write-fetch-head --no-auto-gc --no-prune".split()
_PUSH = "push --progress --porcelain --no-follow-tags".split()


def remote_name(repo: Repository, branch: str | None) -> str | None:
    """The branch's own remote, else `origin`, else the only one. None if there is none."""
    names = repo.git.line("remote").splitlines()
    if len(names) < 2:
        return names[0] if names else None
    for name in (_setting(repo, f"branch.{branch}.remote"), "origin"):
        if name in names:
            return name
    message = "This vault has several remotes, and none is called origin."
    raise SyncError(Problem("sync", message, f"Choose with `git push -u REMOTE {branch}`."))


class Upstream:
    """`tip` is the remote branch as last fetched; None if it does not exist yet."""

    def __init__(self, remote: Remote, branch: str) -> None:
        self.remote = remote
        self.tip: str | None = None
        self._repo = remote.repo
        self._local = branch
        self._tracked = _tracked_branches(remote)
        self.branch = self._tracked.get(branch, "")

    def fetch(self) -> None:
        if self.branch and self._fetched():
            return
        self.tip = None
        self.branch, exists = self._chosen()
        if exists and self._fetched():
            self._remember()

    def push(self, commit: str) -> SyncError | None:
        """Never forces. Gives the error, rather than raising it, if the remote said no."""
        refspec = f"{commit}:{_HEADS}{self.branch}"
        answer = self.remote.ask(*_PUSH, "--recurse-submodules=no", "--", self.remote.name, refspec)
        if not answer.ok:
            error = self.remote.failure(answer, "push")
            if re.search(r"^!\t", answer.output, re.MULTILINE):
                return error
            raise error
        if self.tip is None:
            self._make_default()
        self.tip = commit
        self._remember()
        return None

    def _fetched(self) -> bool:
        tracking = f"refs/remotes/{self.remote.name}/{self.branch}"
        refspec = f"+{_HEADS}{self.branch}:{tracking}"
        # Only a pack that is kept whole reports its progress, which tells slow from stalled.
        fetch = ("-c", "fetch.unpackLimit=1", *_FETCH, "--recurse-submodules=no")
        answer = self.remote.ask(*fetch, "--", self.remote.name, refspec)
        if not answer.ok and "cannot lock ref" in answer.errors:
            # A fetch that outlived a killed sync has moved the ref under this one.
            answer = self.remote.ask(*fetch, "--", self.remote.name, refspec)
        if "couldn't find remote ref" in answer.errors:
            return False
        if not answer.ok:
            raise self.remote.failure(answer, "fetch")
        self.tip = self._repo.git.line("rev-parse", "--verify", tracking)
        return True

    def _chosen(self) -> tuple[str, bool]:
        """Two devices may call their one branch `main` and `master`."""
        answer = self.remote.ask(
            "ls-remote", "--symref", "--", self.remote.name, "HEAD", "refs/heads/*"
        )
        if not answer.ok:
            raise self.remote.failure(answer, "fetch")
        heads = re.findall(rf"^[0-9a-f]+\t{_HEADS}(.+)$", answer.output, re.MULTILINE)
        default = re.findall(rf"^ref: {_HEADS}(.+)\tHEAD$", answer.output, re.MULTILINE)
        usual = [*default, *(heads if len(heads) == 1 else ()), "main", "master"]
        # A side branch must not be poured into the main one.
        others = self._repo.git.line("for-each-ref", "--format=%(refname:lstrip=2)", _HEADS).split()
        taken = {self._tracked.get(name, name) for name in others if name != self._local}
        for name in (self._local, *usual):
            if name in heads and (name == self._local or name not in taken):
                return name, True
        return self.branch or self._local, False

    def _remember(self) -> None:
        if self._tracked.get(self._local) == self.branch:
            return
        settings = {"merge": _HEADS + self.branch, "remote": self.remote.name}
        with suppress(GitError), git_locks.claimed(self._repo, "remote"):
            for key, value in settings.items():
                self._repo.git.run("config", f"branch.{self._local}.{key}", value)
            self._tracked[self._local] = self.branch

    def _make_default(self) -> None:
        """A host makes the first branch its default. A bare folder does not, and a clone of it
        would come out empty."""
        url = self._repo.git.line("remote", "get-url", "--push", self.remote.name)
        folder = self._repo.root / Path(url.removeprefix("file://"))
        with suppress(GitError, OSError):
            if (folder / "HEAD").is_file():
                git = Git(folder, {"GIT_DIR": str(folder)})
                is_bare = git.line("rev-parse", "--is-bare-repository") == "true"
                if is_bare and not git.line("rev-parse", "-q", "--verify", "HEAD", ok=(0, 1)):
                    git.run("symbolic-ref", "HEAD", _HEADS + self.branch)


def _tracked_branches(remote: Remote) -> dict[str, str]:
    """From each local branch to the one that it follows on this remote."""
    found = remote.repo.git.fields("config", "-z", "--get-regexp", r"^branch\.", ok=(0, 1))
    known = {key: value for key, _, value in (record.partition("\n") for record in found)}
    return {
        key.removeprefix("branch.").removesuffix(".merge"): value.removeprefix(_HEADS)
        for key, value in known.items()
        if key.endswith(".merge") and known.get(key.removesuffix("merge") + "remote") == remote.name
    }


def _setting(repo: Repository, key: str) -> str:
    return repo.git.line("config", key, ok=(0, 1))
