import click

from vaultsync.cli import options
from vaultsync.cli.output import say
from vaultsync.cli.service import as_service


@click.command()
@click.option("--chats", is_flag=True, help="List the ids of the chats that wrote to it, and exit.")
def bot(chats: bool) -> None:
    """Answer on Telegram: save text and voice, search, close tasks and pick decisions.

    It needs a bot of its own in TELEGRAM_BOT_TOKEN, and runs until SIGTERM or Ctrl-C.

    \b
    Example:
      vaultsync -C ~/notes bot
    """
    if chats:
        _list_chats()
        return
    stop, device = as_service()

    from vaultsync.bot.long_polling import run_bot
    from vaultsync.vault import Vault

    run_bot(Vault(options.vault_root(), actor="bot"), device.telegram, stop)


def _list_chats() -> None:
    from vaultsync.bot.long_polling import waiting_chats
    from vaultsync.settings.device import load_device
    from vaultsync.store.repository import Repository

    repo = Repository(options.open_vault().root)
    for chat, name in waiting_chats(repo, load_device().telegram).items():
        say(f"{chat}  {name}")
