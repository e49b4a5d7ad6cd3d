"""Fetches from the remote and pushes to it.

git never prompts or waits without end, and its messages are stripped of credentials.
"""

import os
import re
import selectors
import signal
import threading
import time
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from subprocess import DEVNULL, CompletedProcess, Popen, TimeoutExpired
from urllib.parse import unquote

from vaultsync.errors import Problem, VaultError
from vaultsync.privacy.secrets import mask
from vaultsync.resources import SETTINGS_FILE
from vaultsync.store.git import git_locks
from vaultsync.store.git.objects import DURABLY, blobs_in
from vaultsync.store.git.runner import Git, GitError
from vaultsync.store.repository import Repository
from vaultsync.sync import remote_failures
from vaultsync.sync.erasing.commits import shared_with_head
from vaultsync.sync.unsent import record_tip

_SILENCE_SECONDS = 60
# An empty GIT_ASKPASS also turns off core.askPass. ssh itself finds no terminal to ask on, since
# git runs in a session of its own; so the person's ssh command and helpers stay as they are.
_NO_PROMPTS = {
    "GIT_TERMINAL_PROMPT": "0",
    "GIT_ASKPASS": "",
    "SSH_ASKPASS": "false",
    "SSH_ASKPASS_REQUIRE": "never",
    "GCM_INTERACTIVE": "never",
}
_USER = re.compile(r"(?<=://)[^\s'\"]*@")
_QUERY = re.compile(r"(://[^\s'\"?]*)\?[^\s'\"]*")
_HEADS = "refs/heads/"
_FETCH = "fetch --progress --no-tags --no-write-fetch-head --no-auto-gc --no-prune".split()
_PUSH = "push --progress --porcelain --no-follow-tags".split()


class SyncError(VaultError):
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        super().__init__(str(problem))


def remote_name(repo: Repository, branch: str | None) -> str | None:
    """Returns the branch's own remote, else `origin`, else the only one, else None."""
    names = repo.git.line("remote").splitlines()
    if len(names) < 2:
        return names[0] if names else None
    for name in (repo.git.config(f"branch.{branch}.remote"), "origin"):
        if name in names:
            return name
    message = "This vault has several remotes, and none is called origin."
    raise SyncError(Problem("sync", message, f"Choose with `git push -u REMOTE {branch}`."))


@dataclass(frozen=True)
class Remote:
    """Runs git commands against one remote, and explains their failures."""

    repo: Repository
    name: str
    stop: threading.Event

    def run(self, *args: str) -> CompletedProcess[str]:
        """Gives up on git once it has been silent for too long, or when `stop` is set."""
        timeout = _timeout()
        self.check_stop()
        settings = (*DURABLY, "-c", "credential.interactive=false")
        options = {"istream": DEVNULL, "start_new_session": True}
        with (
            git_locks.claimed(self.repo, "remote"),
            self.repo.git.started(*settings, *args, env=_NO_PROMPTS, **options) as process,
        ):
            try:
                output, errors = self._read_output(process, timeout)
            except BaseException:
                _terminate(process)
                raise
            if process.wait() < 0:
                raise GitError(self.repo.root, b"", process.returncode)
            return CompletedProcess(args, process.returncode, output, errors)

    def list_refs(self, *options: str, patterns: Sequence[str] = ()) -> str:
        if (result := self.run("ls-remote", *options, "--", self.name, *patterns)).returncode:
            raise self.failure(result, "fetch")
        return result.stdout

    def check_stop(self) -> None:
        if self.stop.is_set():
            message, remedy = "The sync was stopped.", "The next one carries on."
            raise SyncError(Problem("stopped", message, remedy, level="warning"))

    def _read_output(self, process: Popen[bytes], timeout: float) -> tuple[str, str]:
        assert process.stdout and process.stderr
        outputs = {pipe.fileno(): bytearray() for pipe in (process.stdout, process.stderr)}
        with selectors.DefaultSelector() as selector:
            for descriptor in outputs:
                selector.register(descriptor, selectors.EVENT_READ)
            last = time.monotonic()
            while selector.get_map():
                has_ended = process.poll() is not None
                ready = selector.select(0.05)
                # A shared ssh connection may keep the pipes open long after git has ended.
                if has_ended and not ready:
                    break
                for key, _ in ready:
                    outputs[key.fd] += (chunk := os.read(key.fd, 1 << 16))
                    last = time.monotonic()
                    if not chunk:
                        selector.unregister(key.fd)
                self.check_stop()
                if time.monotonic() - last > timeout:
                    reason = f"no answer for {timeout:g} seconds"
                    raise SyncError(remote_failures.unreachable(self.name, reason))
        output, errors = (data.decode(errors="replace") for data in outputs.values())
        return output, errors

    def failure(self, result: CompletedProcess[str], verb: str) -> SyncError:
        errors = self._without_credentials(result.stderr)
        return SyncError(remote_failures.explain(self.name, verb, errors))

    def _without_credentials(self, text: str) -> str:
        urls = []
        for which in ([], ["--push"]):
            urls += self.repo.git.line("remote", "get-url", "--all", *which, self.name).split("\n")
        text = _QUERY.sub(r"\1", _USER.sub("", text))
        for url in urls:
            scheme, _, rest = url.partition("://")
            user, _, password = rest.rpartition("@")[0].partition(":")
            # Over http a token often stands where the user's name would.
            secrets = [password, user if scheme.startswith("http") else "", rest.partition("?")[2]]
            # An unescaped @ or / in a password makes git take part of it for the host.
            secrets += re.split("[@/]", password)
            for secret in secrets:
                for form in {secret, unquote(secret)} if len(secret) > 3 else ():
                    text = text.replace(form, "***")
        return mask(text)


def _timeout() -> float:
    setting = os.environ.get("VAULTSYNC_NETWORK_TIMEOUT", "").strip()
    with suppress(ValueError):
        if (seconds := float(setting or _SILENCE_SECONDS)) > 0:
            return seconds
    raise VaultError(f"VAULTSYNC_NETWORK_TIMEOUT is {setting!r}. Make it a number of seconds.")


def _terminate(process: Popen[bytes]) -> None:
    """Ends the whole group, ssh included. SIGTERM comes first, so that git removes its locks."""
    for how in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, how)
        with suppress(TimeoutExpired):
            process.wait(1)


class Upstream:
    """The remote branch that a local one syncs with.

    `tip` is that branch as last fetched, or None if it does not exist yet. `sent` are commits
    that the remote is known to have: the tip, or else those of its other branches.
    """

    def __init__(self, remote: Remote, branch: str) -> None:
        self.remote = remote
        self.tip: str | None = None
        self.sent: list[str] = []
        self._repo = remote.repo
        self._local = branch
        known = remote.repo.git.config_matching(r"^branch\.")
        # For each local branch, this has the one that it follows on this remote.
        self._tracked = {
            key.removeprefix("branch.").removesuffix(".merge"): value.removeprefix(_HEADS)
            for key, value in known.items()
            if key.endswith(".merge")
            and known.get(key.removesuffix("merge") + "remote") == remote.name
        }
        self.branch = self._tracked.get(branch, "")

    def fetch(self) -> None:
        """Raises if the remote belongs to something else."""
        others: list[str] = []
        if not (self.branch and self._try_fetch()):
            self.tip = None
            self.branch, heads = self._choose_branch()
            if not (self.branch in heads and self._try_fetch()):
                others = self._fetch_branches(heads) if heads else []
        self.sent = [self.tip] if self.tip else others
        _require_related(self._repo, self.remote.name, self.sent)
        if self.tip:
            self._set_upstream()
        record_tip(self._repo, self.remote.name, self._local, self.tip)

    def push(self, commit: str, lease: str | None = None) -> SyncError | None:
        """Returns the error, rather than raising it, if the remote refused.

        It forces only with a `lease`, and only while the remote's branch is still at that commit.
        """
        ref = _HEADS + self.branch
        if refusal := self.send({ref: commit}, {ref: lease} if lease else {}):
            return refusal
        if self.tip is None:
            self._make_default()
        self.tip = commit
        self._set_upstream()
        record_tip(self._repo, self.remote.name, self._local, commit)
        return None

    def send(self, refs: Mapping[str, str], leases: Mapping[str, str]) -> SyncError | None:
        """Like `push`, for any of the remote's refs."""
        forced = (f"--force-with-lease={ref}:{leases[ref]}" for ref in refs if ref in leases)
        refspecs = (f"{id}:{ref}" for ref, id in refs.items())
        options = (*_PUSH, "--recurse-submodules=no", *forced)
        result = self.remote.run(*options, "--", self.remote.name, *refspecs)
        if not result.returncode:
            return None
        error = self.remote.failure(result, "push")
        if re.search(r"^!\t", result.stdout, re.MULTILINE):
            return error
        raise error

    def _try_fetch(self) -> bool:
        """Returns False if the remote has no such branch."""
        self.tip = next(iter(self._fetch_branches([self.branch])), None)
        return self.tip is not None

    def _fetch_branches(self, names: list[str]) -> list[str]:
        """Returns their tips, or none if one of them is missing."""
        tracking = {name: f"refs/remotes/{self.remote.name}/{name}" for name in names}
        if not self.fetch_refs([f"+{_HEADS}{name}:{ref}" for name, ref in tracking.items()]):
            return []
        return self._repo.git.line("rev-parse", *tracking.values()).split()

    def fetch_refs(self, refspecs: Sequence[str]) -> bool:
        """Returns False if one of them is missing."""
        # Only a pack that is kept whole reports its progress, which tells slow from stalled.
        fetch = ("-c", "fetch.unpackLimit=1", *_FETCH, "--recurse-submodules=no")
        result = self.remote.run(*fetch, "--", self.remote.name, *refspecs)
        if result.returncode and "cannot lock ref" in result.stderr:
            # A fetch that outlived a killed sync has moved the ref under this one.
            result = self.remote.run(*fetch, "--", self.remote.name, *refspecs)
        if "couldn't find remote ref" in result.stderr:
            return False
        if result.returncode:
            raise self.remote.failure(result, "fetch")
        return True

    def _choose_branch(self) -> tuple[str, list[str]]:
        """Returns the remote branch to use, and all that exist there.

        The names may differ: two devices may call their one branch `main` and `master`.
        """
        listing = self.remote.list_refs("--symref", patterns=["HEAD", f"{_HEADS}*"])
        heads = re.findall(rf"^[0-9a-f]+\t{_HEADS}(.+)$", listing, re.MULTILINE)
        default = re.findall(rf"^ref: {_HEADS}(.+)\tHEAD$", listing, re.MULTILINE)
        usual = [*default, *(heads if len(heads) == 1 else ()), "main", "master"]
        # A side branch must not be merged into the main one.
        others = self._repo.git.line("for-each-ref", "--format=%(refname:lstrip=2)", _HEADS).split()
        taken = {self._tracked.get(name, name) for name in others if name != self._local}
        for name in (self._local, *usual):
            if name in heads and (name == self._local or name not in taken):
                return name, heads
        return self.branch or self._local, heads

    def _set_upstream(self) -> None:
        if self._tracked.get(self._local) == self.branch:
            return
        settings = {"merge": _HEADS + self.branch, "remote": self.remote.name}
        with suppress(GitError), git_locks.claimed(self._repo, "remote"):
            for key, value in settings.items():
                self._repo.git.run("config", f"branch.{self._local}.{key}", value)
            self._tracked[self._local] = self.branch

    def _make_default(self) -> None:
        """Makes the branch a bare folder's default, as a host would, or clones come out empty."""
        with suppress(GitError):
            if (folder := self.bare_folder()) and not (git := bare_git(folder)).resolve("HEAD"):
                git.run("symbolic-ref", "HEAD", _HEADS + self.branch)

    def bare_folder(self) -> Path | None:
        """The remote's folder, if it is a bare repository on this device."""
        url = self._repo.git.line("remote", "get-url", "--push", self.remote.name)
        folder = self._repo.root / Path(url.removeprefix("file://"))
        with suppress(GitError, OSError):
            question = ("rev-parse", "--is-bare-repository")
            if (folder / "HEAD").is_file() and bare_git(folder).line(*question) == "true":
                return folder
        return None


def _require_related(repo: Repository, remote: str, tips: Sequence[str]) -> None:
    """A remote will do if it is empty, is a vault, or shares history with this one."""
    fitting = (blobs_in(repo, tip, [SETTINGS_FILE]) or shared_with_head(repo, tip) for tip in tips)
    if not tips or any(fitting):
        return
    message = (
        f"The remote {remote} is no vault: it has no {SETTINGS_FILE}, and no commit in common "
        "with this one. Nothing was merged or sent."
    )
    remedy = (
        f"Point it at an empty repository or a vault, with `git remote set-url {remote} URL`. "
        "If you do mean to join the two, clone it elsewhere, and run `vaultsync init` and "
        "`vaultsync sync` in that clone first."
    )
    raise SyncError(Problem("unrelated", message, remedy))


def bare_git(folder: Path) -> Git:
    return Git(folder, {"GIT_DIR": str(folder)})
