"""A job's message to the owner's own Telegram chat."""

from vaultsync.net.telegram.chat import Chat
from vaultsync.net.telegram.delivery import deliver, is_delivered
from vaultsync.net.telegram.message import Message, Prompt
from vaultsync.session.call import Call
from vaultsync.settings.device import load_device

_PATIENCE_SECONDS = 180.0


def send_to_owner(call: Call, key: str, message: Message, prompt: Prompt = ()) -> bool:
    """False if this device has no chat. With the same `key` again, it sends only what is missing
    of the first message. Other calls go on while Telegram answers."""
    settings, state_dir = load_device().telegram, call.session.repo.state_dir
    if not settings.chat:
        return False
    with call.session.released():
        deliver(state_dir, settings, Chat(settings.chat), key, message, _PATIENCE_SECONDS, prompt)
    return True


def was_sent(call: Call, key: str) -> bool:
    return is_delivered(call.session.repo.state_dir, Chat(load_device().telegram.chat), key)
