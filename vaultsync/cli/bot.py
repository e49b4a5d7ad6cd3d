import click

from vaultsync.cli import options
from vaultsync.cli.service import as_service


@click.command()
def bot() -> None:
    """Answer on Telegram: save text and voice, search, close tasks and pick decisions.

    It needs a bot of its own in TELEGRAM_BOT_TOKEN, and runs until SIGTERM or Ctrl-C.

    \b
    Example:
      vaultsync -C ~/notes bot
    """
    stop, device = as_service()

    from vaultsync.bot.loop import run_bot
    from vaultsync.vault import Vault

    run_bot(Vault(options.vault_root(), actor="bot"), device.telegram, stop)
