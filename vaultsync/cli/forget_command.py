"""The command that finds every copy of something, shows them, and removes what is confirmed."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING

import click

from vaultsync.cli import options
from vaultsync.cli.options import TakesText, example, read_text
from vaultsync.cli.output import (
    in_brackets,
    print_errors,
    printable,
    report,
    report_text,
    say,
    wants_json,
    warn_if_held,
)
from vaultsync.cli.vault_access import open_vault
from vaultsync.errors import VaultError
from vaultsync.language.wording import count_of, shorten

if TYPE_CHECKING:
    from vaultsync.forgetting.erasing import Erased
    from vaultsync.forgetting.finder import Match
    from vaultsync.vault import Vault

_WHY = {
    "meaning": "like it in meaning",
    "reply": "the reply's echo",
    "copy": "made from it",
    "next": "the next sentence",
    "name": "the whole note, by its name",
}
_PLACES_SHOWN = 6


@click.command(cls=TakesText)
@click.argument("what", nargs=-1)
@click.option("--yes", "-y", is_flag=True, help="Remove the sure matches without asking.")
@click.option("--only", metavar="NUMBERS", help="Remove these matches without asking: 1,3 or all.")
@click.option("--dry-run", is_flag=True, help="Only show the matches.")
@click.option("--erase", is_flag=True, help="Also take them out of git's history, everywhere.")
@click.option("--undo", is_flag=True, help="Bring back what a chat or tool hid. WHAT is its id.")
@click.option("--pending", is_flag=True, help="List what is hidden and can still be undone.")
@options.json
@example('vaultsync forget "the clinic visit"', 'vaultsync forget --erase "the clinic visit"')
def forget(
    what: tuple[str, ...],
    yes: bool,
    only: str | None,
    dry_run: bool,
    erase: bool,
    undo: bool,
    pending: bool,
) -> None:
    """Find every copy of something, and remove those that you confirm.

    It takes single sentences out of facts, episodes, notes and this device's stores. Nothing
    shows them afterwards, and no import, merge or resent turn brings them back.
    """
    if undo or pending:
        if erase:
            raise click.UsageError("--erase goes with WHAT, and cannot be undone.")
        if dry_run:
            raise click.UsageError("--dry-run goes with WHAT. --pending shows what --undo can do.")
        _undo(" ".join(what) or None) if undo else _list_pending()
        return
    if not what:
        raise click.UsageError('Say WHAT to forget, such as "the clinic visit".')
    vault, words = open_vault(), read_text(what)
    matches = (vault.erasing if erase else vault.forgetting).find(words)
    if not wants_json():
        _print_matches(matches)
    chosen = []
    if matches and not dry_run:
        if erase:
            say("Erasing rewrites git's history on every device, and cannot be undone.", err=True)
        chosen = _confirmed(matches, yes, only)
    if erase:
        _erase(vault, words, matches, chosen, dry_run)
    else:
        _remove(vault, matches, chosen)


def _remove(vault: "Vault", matches: list["Match"], chosen: list["Match"]) -> None:
    forgot = vault.forgetting.remove(chosen) if chosen else None
    result = {"id": forgot.id if forgot else None, "matches": _as_json(matches, chosen)}
    if not forgot:
        report_text(result, "Nothing was removed." if matches else "")
        return
    count = count_of(len(chosen), "sentence")
    report_text(result, f"Forgot {count}. Search and recall no longer show that.")
    if not wants_json():
        say("git's history still holds what was committed. --erase takes that out.", err=True)
    warn_if_held(forgot)


def _erase(
    vault: "Vault", what: str, matches: list["Match"], chosen: list["Match"], dry_run: bool
) -> None:
    erased = None
    if chosen or not (dry_run or matches):
        erased = vault.erasing.erase(chosen) if chosen else vault.erasing.finish()
    if (erased is None or erased.here) and (places := vault.erasing.remaining(what)):
        left = f"Those words are still in git, in {', '.join(places)}."
        if erased:
            erased.out_of_reach.append(left)
        elif not matches:
            say(f"{left} To erase a whole file, give its name.", err=True)
    result = {"matches": _as_json(matches, chosen), "erased": erased}
    if not erased:
        report_text(result, "Nothing was removed." if matches else "")
        return
    report(result, lambda _: _print_erased(erased))
    if not (erased.here and (erased.on_remote or not erased.remote)):
        sys.exit(1)


def _print_erased(erased: "Erased") -> None:
    if erased.here:
        say("Erased from this device's notes and history.")
    if erased.on_remote:
        say(f"Erased from {erased.remote}. Each other device follows at its next sync.")
    say("Erase cannot reach these. If it was a password or a token, change it.")
    for place in erased.out_of_reach:
        say(f"  - {place}")
    print_errors(f"{problem.level}: {problem}" for problem in erased.problems)


def _print_matches(matches: Sequence["Match"]) -> None:
    if not matches:
        say("Nothing says that. Try the words that were used, or `vaultsync search`.")
    for number, match in enumerate(matches, 1):
        if not match.sure and (number == 1 or matches[number - 2].sure):
            say("Perhaps too, if you name their numbers:")
        why = in_brackets(_WHY.get(match.why))
        click.echo(f"{number:3}  {printable(shorten(match.text, 300))} {why}".rstrip())
        more = len(match.places) - _PLACES_SHOWN
        places = [*map(str, match.places[:_PLACES_SHOWN]), *[f"and {more} more"] * (more > 0)]
        say(f"     {', '.join(places)}")


def _confirmed(matches: Sequence["Match"], yes: bool, only: str | None) -> list["Match"]:
    if only is not None or yes:
        return _matches_named(matches, "yes" if only is None else only)
    sure = sum(match.sure for match in matches)
    offer = f"yes for {f'1 to {sure}' if sure > 1 else '1'}, " if sure else ""
    click.echo(f"Forget for good? Type {offer}numbers, all, or no: ", nl=False, err=True)
    if not (answer := sys.stdin.readline()):
        say(err=True)
        raise VaultError("There was no answer, so nothing was removed. Add --yes or --only.")
    return _matches_named(matches, answer)


def _matches_named(matches: Sequence["Match"], answer: str) -> list["Match"]:
    chosen: dict[Match, None] = {}
    numbered = {str(number): [match] for number, match in enumerate(matches, 1)}
    sure = [match for match in matches if match.sure]
    meanings = {"y": sure, "yes": sure, "all": list(matches), "n": [], "no": [], **numbered}
    for word in answer.lower().replace(",", " ").split():
        if word not in meanings:
            raise VaultError(
                f"{word[:40]!r} names no match, so nothing was removed. "
                f"Give yes, all, no, or numbers from 1 to {len(matches)}."
            )
        if word in ("n", "no"):
            return []
        chosen |= dict.fromkeys(meanings[word])
    return list(chosen)


def _as_json(matches: list["Match"], chosen: list["Match"]) -> list[dict[str, object]]:
    names = ("text", "why", "sure", "places")
    return [
        {name: getattr(match, name) for name in names} | {"removed": match in chosen}
        for match in matches
    ]


def _undo(id: str | None) -> None:
    undone = open_vault().forgetting.undo(id)
    said = f"Brought back what {undone.id} had hidden. {', '.join(undone.notes)}"
    report_text(undone, said.rstrip())


def _list_pending() -> None:
    waiting = open_vault().forgetting.undoable()
    lines = (
        f"{one.id}  until {one.until:%Y-%m-%d %H:%M}  {', '.join(one.notes)}" for one in waiting
    )
    report_text(waiting, "\n".join(lines) or "Nothing waits to be deleted.")
