"""What a job gives back."""

from dataclasses import dataclass


@dataclass(frozen=True)
class JobChange:
    """`action` is a verb, such as `promote`; `what` is what it was done to."""

    action: str
    path: str
    what: str = ""


@dataclass(frozen=True)
class JobResult:
    """In a dry run, `changes` are those that would be made. `ran` is false if it was not due."""

    job: str
    dry_run: bool
    changes: list[JobChange]
    ran: bool = True
