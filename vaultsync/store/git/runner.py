"""Runs git through GitPython: bytes in, bytes out, and failures that name their remedy."""

import os
import re
import signal
from collections.abc import Generator, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from subprocess import DEVNULL, PIPE, Popen, call
from typing import Any

from vaultsync.errors import VaultError

# Inside another repository's hook, these would point git at that repository.
_INHERITED = """
    GIT_DIR GIT_WORK_TREE GIT_INDEX_FILE GIT_COMMON_DIR GIT_OBJECT_DIRECTORY GIT_NAMESPACE
    GIT_ALTERNATE_OBJECT_DIRECTORIES GIT_QUARANTINE_PATH GIT_GRAFT_FILE GIT_SHALLOW_FILE GIT_PREFIX
    GIT_GLOB_PATHSPECS GIT_NOGLOB_PATHSPECS GIT_ICASE_PATHSPECS
""".split()
# Without optional locks, a read never rewrites the index or gets in a person's way.
_ALWAYS = {"GIT_LITERAL_PATHSPECS": "1", "GIT_OPTIONAL_LOCKS": "0"}
DISK_FULL = re.compile("No space left|quota exceeded|Out of diskspace|couldn't write '")
# The first pattern that git's message holds picks the remedy.
_REMEDIES = (
    (
        "dubious ownership|unsafe repository",
        "Run vaultsync as the folder's owner or, if you trust that user, run "
        "`git config --global --add safe.directory '{folder}'`.",
    ),
    (DISK_FULL.pattern, "Free some disk space."),
    ("File size limit|File too large", "Raise the limit on the size of files (`ulimit -f`)."),
    ("ermission|Read-only", "Check the owner and permissions of {folder}."),
    ("", "`git status` and `git fsck` in {folder} show what to mend."),
)
OBJECT_ID = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_PLAIN_REF = re.compile(r"HEAD|refs(?:/[\w-]+)+")
_NOT_INSTALLED = "git is not installed, or not on the PATH. Install git and try again."


class GitError(VaultError):
    def __init__(self, folder: Path, stderr: bytes, status: int = 1) -> None:
        self.was_killed = status < 0
        if self.was_killed:
            stderr += f"\nfatal: {signal.strsignal(-status)}".encode()
        lines = stderr.decode(errors="replace").strip().splitlines() or ["no reason given"]
        reason = next((x for x in lines if x.startswith(("fatal:", "error:"))), lines[0])
        self.reason = reason.removeprefix("fatal: ").removeprefix("error: ").rstrip(".")
        remedy = next(text for signs, text in _REMEDIES if re.search(signs, "\n".join(lines)))
        self.remedy = remedy.format(folder=folder)
        super().__init__(f"git failed: {self.reason}. {self.remedy}")


class Git:
    """Runs git in one folder. `env` goes to every call."""

    def __init__(self, folder: Path, env: Mapping[str, str]) -> None:
        try:
            import git
        except ImportError as error:
            raise VaultError(_NOT_INSTALLED) from error
        self._folder = folder
        # The class behind `Repo.git`. Repo itself expands `$x` in paths and obeys GIT_DIR.
        self._git: Any = git.Git(folder)
        self._not_found = git.GitCommandNotFound
        self._env = {**_ALWAYS, **env}

    def run(
        self,
        *args: str,
        stdin: bytes = b"",
        env: Mapping[str, str] | None = None,
        ok: tuple[int, ...] = (0,),
        pass_fds: tuple[int, ...] = (),
    ) -> bytes:
        """Returns git's output. Raises GitError if its exit status is not in `ok`."""
        with self.started(*args, env=env, pass_fds=pass_fds) as process:
            output, errors = process.communicate(stdin)
        if process.returncode not in ok:
            raise GitError(self._folder, errors, process.returncode)
        return output

    def line(self, *args: str, **options: Any) -> str:
        return os.fsdecode(self.run(*args, **options)).strip()

    def fields(self, *args: str, **options: Any) -> list[str]:
        """Splits the output of a command that was given -z."""
        return os.fsdecode(self.run(*args, **options)).split("\0")[:-1]

    def resolve(self, name: str, ok: tuple[int, ...] = (0, 1)) -> str | None:
        """Returns the id that a ref or revision names, or None if there is none."""
        return (
            self._loose_ref(name) or self.line("rev-parse", "-q", "--verify", name, ok=ok) or None
        )

    def _loose_ref(self, name: str) -> str | None:
        """Saves a process where a file has the answer. git replaces such a file atomically."""
        if (folder := self._env.get("GIT_DIR")) and _PLAIN_REF.fullmatch(name):
            with suppress(OSError), open(os.path.join(folder, name), "rb") as file:
                text = os.fsdecode(file.read()).strip()
                if name == "HEAD" and text.startswith("ref: refs/"):
                    return self._loose_ref(text.removeprefix("ref: "))
                return text if OBJECT_ID.fullmatch(text) else None
        return None

    def config(self, *args: str) -> str:
        """Returns one setting, or "" if it is not set."""
        return self.line("config", *args, ok=(0, 1))

    def config_matching(self, pattern: str) -> dict[str, str]:
        records = self.fields("config", "-z", "--get-regexp", pattern, ok=(0, 1))
        return {key: value for key, _, value in (record.partition("\n") for record in records)}

    def stream(self, *args: str, **options: Any) -> Generator[str, None, None]:
        """Like `fields`, but yields each as it comes. Closing the iterator stops git."""
        with closing(self.records(b"\0", *args, **options)) as records:
            yield from map(os.fsdecode, records)

    def records(self, end: bytes, *args: str, **options: Any) -> Generator[bytes, None, None]:
        with self.started(*args, **options) as process:
            assert process.stdout and process.stderr
            rest = b""
            while chunk := os.read(process.stdout.fileno(), 1 << 16):
                *whole, rest = (rest + chunk).split(end)
                yield from whole
            errors = process.stderr.read()
            if process.wait():
                raise GitError(self._folder, errors)

    def script(self, script: str, errors: int, detached: bool = False) -> None:
        """Runs a shell script in which "$@" is git. A `detached` one outlives this process."""
        own = {name: value for name, value in os.environ.items() if name not in _INHERITED}
        script = f"({script}) &" if detached else script
        call(
            ["sh", "-c", script, "sh", self._git.GIT_PYTHON_GIT_EXECUTABLE],
            cwd=self._folder,
            env={**own, **self._env, "LC_ALL": "C"},
            stdin=DEVNULL,
            stdout=DEVNULL,
            stderr=errors,
            start_new_session=detached,
        )

    @contextmanager
    def started(
        self, *args: str, env: Mapping[str, str] | None = None, **popen: Any
    ) -> Iterator[Popen[bytes]]:
        """Yields a running git process, and ends it afterwards."""
        variables = {**self._env, **(env or {})}
        # GitPython can set a variable but not unset one.
        unset = [f"-u{name}" for name in _INHERITED if name in os.environ and name not in variables]
        command = [*(["env", *unset] if unset else []), self._git.GIT_PYTHON_GIT_EXECUTABLE, *args]
        popen.setdefault("istream", PIPE)
        try:
            handle = self._git.execute(command, as_process=True, env=variables, **popen)
        except self._not_found as error:
            raise VaultError(_NOT_INSTALLED) from error
        process = handle.proc
        try:
            yield process
        finally:
            # SIGTERM, unlike SIGKILL, lets git remove its lock files.
            process.terminate()
            for pipe in filter(None, (process.stdin, process.stdout, process.stderr)):
                with suppress(OSError):
                    pipe.close()
            process.wait()
