"""Runs git against a remote: with no prompt, no endless wait, and no credential in what it says."""

import os
import re
import selectors
import signal
import threading
import time
from contextlib import suppress
from dataclasses import dataclass
from subprocess import DEVNULL, Popen, TimeoutExpired
from urllib.parse import unquote

from vaultsync.errors import Problem, VaultError
from vaultsync.privacy.secrets import mask
from vaultsync.store import git_locks
from vaultsync.store.commits import DURABLY
from vaultsync.store.git import NO_ROOM, GitError
from vaultsync.store.repository import Repository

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
_SIGN_IN = re.compile(
    r"could not read (Username|Password)|Authentication failed|Permission denied \(|"
    r"Host key verification|returned error: 40[13]|terminal prompts disabled|unable to get pass"
)
_UNREACHABLE = re.compile(
    r"Could not resolve|Failed to connect|Couldn't connect|unable to (connect|look up)|timed out|"
    r"Connection (refused|reset|closed)|is unreachable|No route to host|Empty reply|early EOF|"
    r"returned error: 50[234]|does not appear to be a git repository|hung up unexpectedly",
    re.IGNORECASE,
)
_PROGRESS = re.compile(r"(remote: )?(\w+ (objects|deltas):|Total \d|Delta compression|To |From )")
_USER = re.compile(r"(?<=://)[^\s'\"]*@")
_QUERY = re.compile(r"(://[^\s'\"?]*)\?[^\s'\"]*")


class SyncError(VaultError):
    def __init__(self, problem: Problem) -> None:
        self.problem = problem
        super().__init__(str(problem))


@dataclass(frozen=True)
class Answer:
    ok: bool
    output: str
    errors: str


@dataclass(frozen=True)
class Remote:
    repo: Repository
    name: str
    stop: threading.Event

    def ask(self, *args: str) -> Answer:
        """git is given up on once it has been silent for too long, or when `stop` is set."""
        patience = _patience()
        self.check_stop()
        settings = (*DURABLY, "-c", "credential.interactive=false")
        options = {"istream": DEVNULL, "start_new_session": True}
        with (
            git_locks.claimed(self.repo, "remote"),
            self.repo.git.started(*settings, *args, env=_NO_PROMPTS, **options) as process,
        ):
            try:
                output, errors = self._heard(process, patience)
            except BaseException:
                _end(process)
                raise
            if process.wait() < 0:
                raise GitError(self.repo.root, b"", process.returncode)
            return Answer(process.returncode == 0, output, errors)

    def check_stop(self) -> None:
        if self.stop.is_set():
            message, remedy = "The sync was stopped.", "The next one carries on."
            raise SyncError(Problem("stopped", message, remedy, level="warning"))

    def _heard(self, process: Popen[bytes], patience: float) -> tuple[str, str]:
        assert process.stdout and process.stderr
        heard = {pipe.fileno(): bytearray() for pipe in (process.stdout, process.stderr)}
        with selectors.DefaultSelector() as selector:
            for descriptor in heard:
                selector.register(descriptor, selectors.EVENT_READ)
            last = time.monotonic()
            while selector.get_map():
                has_ended = process.poll() is not None
                ready = selector.select(0.05)
                # A shared ssh connection may keep the pipes open long after git has ended.
                if has_ended and not ready:
                    break
                for key, _ in ready:
                    heard[key.fd] += (chunk := os.read(key.fd, 1 << 16))
                    last = time.monotonic()
                    if not chunk:
                        selector.unregister(key.fd)
                self.check_stop()
                if time.monotonic() - last > patience:
                    raise self._offline(f"no answer for {patience:g} seconds")
        output, errors = (data.decode(errors="replace") for data in heard.values())
        return output, errors

    def failure(self, answer: Answer, verb: str) -> SyncError:
        said = self._scrubbed(answer.errors)
        lines = [x.strip() for x in said.splitlines() if x.strip() and not _PROGRESS.match(x)]
        telling = [x for x in lines if _SIGN_IN.search(x)] + [x for x in lines if _is_cause(x)]
        reason = re.sub(r"^(fatal|error): ", "", (*telling, *lines, "no reason given")[0])
        reason = reason.rstrip(". ")[:300]
        if _SIGN_IN.search(said):
            message = (
                f"The remote {self.name} wants a sign-in, which sync never asks for: {reason}."
            )
            remedy = (
                "Set up a git credential helper, or an ssh agent and the host's key, "
                f"so that `git fetch {self.name}` asks nothing."
            )
            return SyncError(Problem("sign-in", message, remedy))
        if NO_ROOM.search(said) or "signal 25" in said:
            remedy = "Free some disk space, here or on the remote, and sync again."
        elif re.search(r"ermission|Read-only", said):
            remedy = "Check the owner and permissions of the vault and of the remote."
        elif _UNREACHABLE.search(said):
            return self._offline(reason)
        else:
            remedy = f"Your edits are committed here. `git {verb} {self.name}` shows more."
        return SyncError(Problem("sync", f"git could not {verb}: {reason}.", remedy))

    def _offline(self, reason: str) -> SyncError:
        message = f"The remote {self.name} cannot be reached: {reason}."
        remedy = "Your edits are committed here. Check the network and `git remote -v`."
        return SyncError(Problem("offline", message, remedy))

    def _scrubbed(self, text: str) -> str:
        urls = [
            url
            for which in ([], ["--push"])
            for url in self.repo.git.line("remote", "get-url", "--all", *which, self.name).split(
                "\n"
            )
        ]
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


def _is_cause(line: str) -> bool:
    is_vague = "failed to push some refs" in line or "Could not read from remote" in line
    return line.startswith(("fatal:", "error:", "remote:", "ssh:")) and not is_vague


def _patience() -> float:
    given = os.environ.get("VAULTSYNC_NETWORK_TIMEOUT", "").strip()
    with suppress(ValueError):
        if (seconds := float(given or _SILENCE_SECONDS)) > 0:
            return seconds
    raise VaultError(f"VAULTSYNC_NETWORK_TIMEOUT is {given!r}. Make it a number of seconds.")


def _end(process: Popen[bytes]) -> None:
    """The whole group, for ssh and git's helpers. Asked first, so that git removes its locks."""
    for how in (signal.SIGTERM, signal.SIGKILL):
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(process.pid, how)
        with suppress(TimeoutExpired):
            process.wait(1)
