"""Turns what git, ssh and curl print when a fetch or a push fails into a cause and a remedy."""

import re
from dataclasses import dataclass

from vaultsync.errors import Problem
from vaultsync.store.git.runner import DISK_FULL

_PROGRESS = re.compile(r"(remote: )?(\w+ (objects|deltas):|Total \d|Delta compression|To |From )")


@dataclass(frozen=True)
class _Failure:
    """`signs` is a pattern. The texts may have {name}, the remote's, and {verb}, fetch or push."""

    kind: str
    signs: str
    cause: str
    remedy: str


_UNREACHABLE = _Failure(
    "offline",
    r"Could not resolve|Failed to connect|Couldn't connect|unable to (connect|look up)|timed out|"
    r"Connection refused|is unreachable|No route to host|returned error: 50[234]|"
    r"does not appear to be a git repository",
    "The remote {name} cannot be reached",
    "Your edits are committed here. Check the network and `git remote -v`.",
)
_COULD_NOT = "git could not {verb}"
# The first whose signs are there is the one.
_FAILURES = (
    _Failure(
        "sign-in",
        "Host key for .* has changed|HOST IDENTIFICATION HAS CHANGED",
        "The ssh host key of the remote {name} has changed",
        "Another machine may be posing as it. If its owner confirms the new key, run "
        "`git fetch {name}` in a terminal, which shows how to replace the old one.",
    ),
    _Failure(
        "sign-in",
        "Host key verification",
        "This device does not know the ssh host key of the remote {name}",
        "Run `git fetch {name}` once in a terminal, and accept the key if its fingerprint is "
        "the host's.",
    ),
    _Failure(
        "sign-in",
        r"Permission denied \(|Too many authentication failures",
        "The remote {name} accepted no ssh key of this device",
        "Add your public key to your account there, or load the right key with `ssh-add`, so "
        "that `git fetch {name}` asks nothing.",
    ),
    _Failure(
        "sign-in",
        "Authentication failed|returned error: 40[13]",
        "The remote {name} refused the token or password",
        "It may have expired, or lack the right to write. Give a new one to git's credential "
        "helper, or put it in the remote's address if the old one is there.",
    ),
    _Failure(
        "sign-in",
        "could not read (Username|Password)|terminal prompts disabled|unable to get pass",
        "The remote {name} wants a sign-in, which sync never asks for",
        "Set up a git credential helper, and run `git fetch {name}` once in a terminal to give "
        "it a token. git drops a token that has expired.",
    ),
    _Failure(
        "sync",
        "certificate verif|SSL certificate problem|certificate subject name",
        "The certificate of the remote {name} is not trusted",
        "Check the address and this device's clock. For an authority of your own, name its "
        "certificate with `git config http.sslCAInfo FILE`.",
    ),
    _Failure(
        "sync",
        f"{DISK_FULL.pattern}|signal 25",
        _COULD_NOT,
        "Free some disk space, here or on the remote, and sync again.",
    ),
    _Failure(
        "sync",
        "ermission|Read-only",
        _COULD_NOT,
        "Check the owner and permissions of the vault and of the remote.",
    ),
    _UNREACHABLE,
    _Failure(
        "sync",
        "HTTP 413",
        "The remote {name} takes no push of this size",
        "Raise the server's limit on the size of a request, or use its ssh address.",
    ),
    _Failure(
        "offline",
        r"Connection (reset|closed)|closed by remote host|Broken pipe|Empty reply|early EOF|"
        r"RPC failed|unexpected disconnect|hung up unexpectedly|non-properly terminated|"
        r"unexpected eof|(Recv|Send) failure",
        "The connection to the remote {name} broke off",
        "Your edits are committed here, and the next sync tries again. If it keeps happening, "
        "check the network.",
    ),
)
_OTHER = _Failure(
    "sync", "", _COULD_NOT, "Your edits are committed here. `git {verb} {name}` shows more."
)


def explain(name: str, verb: str, errors: str) -> Problem:
    """`errors` is what git printed, which must be free of credentials by now."""
    lines = [x.strip() for x in errors.splitlines() if x.strip() and not _PROGRESS.match(x)]
    causes = list(filter(_is_cause, lines))
    for failure in _FAILURES:
        if signs := [x for x in lines if re.search(failure.signs, x, re.IGNORECASE)]:
            # A banner of ssh's, such as "@ WARNING @", says less than its sentences.
            reason = min(signs, key=lambda line: line.startswith("@"))
            return _problem(failure, name, verb, reason)
    return _problem(_OTHER, name, verb, (*causes, *lines, "no reason given")[0])


def unreachable(name: str, reason: str) -> Problem:
    return _problem(_UNREACHABLE, name, "", reason)


def _problem(failure: _Failure, name: str, verb: str, reason: str) -> Problem:
    reason = re.sub(r"^(fatal|error): ", "", reason).rstrip(". ")[:300]
    cause, remedy = (text.format(name=name, verb=verb) for text in (failure.cause, failure.remedy))
    return Problem(failure.kind, f"{cause}: {reason}.", remedy)


def _is_cause(line: str) -> bool:
    is_vague = "failed to push some refs" in line or "Could not read from remote" in line
    return line.startswith(("fatal:", "error:", "remote:", "ssh:")) and not is_vague
