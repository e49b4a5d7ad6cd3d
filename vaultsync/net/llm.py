"""A client for OpenAI-compatible endpoints: chat completions and transcriptions.

No error quotes a credential, the request or the reply.
"""

import base64
import json
import re
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from vaultsync.disk.decoding import valid_text
from vaultsync.errors import VaultError, os_errors_explained
from vaultsync.settings.credentials import credential
from vaultsync.settings.device import Endpoint, config_file

_REPLY_BYTES = 1_000_000
AUDIO_TYPES = {
    ".aac": "audio/aac",
    ".flac": "audio/flac",
    ".m4a": "audio/mp4",
    ".mp3": "audio/mpeg",
    ".mp4": "audio/mp4",
    ".mpga": "audio/mpeg",
    ".oga": "audio/ogg",
    ".ogg": "audio/ogg",
    ".opus": "audio/ogg",
    ".wav": "audio/wav",
    ".webm": "audio/webm",
}

# Some servers leave a reasoning model's thoughts in front of its reply.
_THOUGHTS = re.compile(r"\A\s*<think>.*?(?:</think>|\Z)", re.DOTALL)

# Thinking would use up the tokens and the time that the reply needs. The first field turns it off
# in Ollama, and the second in llama.cpp and vLLM.
_NO_THINKING = {"reasoning_effort": "none", "chat_template_kwargs": {"enable_thinking": False}}
_ABOUT_THINKING = re.compile(rb"reasoning|think|chat_template_kwargs", re.I)


class ModelError(VaultError):
    """The endpoint is not set, cannot be reached, took too long or gave nothing usable."""


class _ThinkingFieldError(ModelError):
    """The server refused the request, and named a field that turns thinking off."""


def chat(
    endpoint: Endpoint,
    messages: Sequence[Mapping[str, str]],
    *,
    schema: Mapping[str, object] | None = None,
    max_tokens: int = 512,
) -> str:
    """Returns the model's reply. Not every server enforces `schema`, so check what comes back."""
    request: dict[str, object] = _model_field(endpoint) | {
        "messages": [dict(message) for message in messages],
        "max_tokens": max_tokens,
        "temperature": 0,
        "stream": False,
    }
    if schema is not None:
        json_schema = {"name": "reply", "strict": True, "schema": schema}
        request["response_format"] = {"type": "json_schema", "json_schema": json_schema}
    try:
        completion = _complete(endpoint, request | _NO_THINKING)
    except _ThinkingFieldError:
        completion = _complete(endpoint, request)
    match completion:
        case {"choices": [{"finish_reason": "length", "message": dict(message)}, *_]} if (
            _has_thoughts(message)
        ):
            cause = f"spent its {max_tokens} tokens on thinking"
            raise _failure(endpoint, cause, "Use a model that can answer without thinking first.")
        case {"choices": [{"finish_reason": "length"}, *_]}:
            cause = f"was cut off, at {max_tokens} tokens or at the end of its context"
            raise _failure(endpoint, cause, "Use another model, or give it a longer context.")
        case {"choices": [{"message": {"content": str(text)}}, *_]}:
            return _nonempty_text(
                endpoint, _THOUGHTS.sub("", text), "Try again, or use another model."
            )
    raise _not_compatible(endpoint)


def _complete(endpoint: Endpoint, request: Mapping[str, object]) -> object:
    content = json.dumps(request, ensure_ascii=False).encode(errors="replace")
    headers = {"Content-Type": "application/json"}
    return _post(endpoint, "chat/completions", headers, content=content)


def _has_thoughts(message: Mapping[str, object]) -> bool:
    apart = message.get("reasoning") or message.get("reasoning_content")
    return bool(apart or _THOUGHTS.match(str(message.get("content"))))


def transcribe(endpoint: Endpoint, file: Path) -> str:
    """Returns the words spoken in an audio file. Of the file's name, only the suffix is sent."""
    with os_errors_explained():
        audio = file.read_bytes()
    ending = file.suffix.lower()
    upload = (f"audio{ending}", audio, AUDIO_TYPES.get(ending, "application/octet-stream"))
    fields = _model_field(endpoint) | {"response_format": "json"}
    match _post(endpoint, "audio/transcriptions", {}, data=fields, files={"file": upload}):
        case {"text": str(text)}:
            return _nonempty_text(endpoint, text, "Check that the recording holds speech.")
    raise _not_compatible(endpoint)


def _model_field(endpoint: Endpoint) -> dict[str, Any]:
    return {"model": endpoint.model} if endpoint.model else {}


def _nonempty_text(endpoint: Endpoint, text: str, remedy: str) -> str:
    if not text.strip():
        raise _failure(endpoint, "gave no text", remedy)
    return valid_text(text.strip())


def _post(endpoint: Endpoint, path: str, headers: dict[str, str], **body: Any) -> object:
    section = endpoint.section
    if not endpoint.url:
        raise ModelError(f"No {endpoint.noun} is configured. Set {section}.url in {config_file()}.")
    from vaultsync.net import http_client

    try:
        reply = http_client.request(
            "POST",
            f"{endpoint.url}/{path}",
            headers=headers | _authorization(endpoint),
            seconds=endpoint.timeout_seconds,
            max_bytes=_REPLY_BYTES,
            reads_failure=True,
            **body,
        )
    except http_client.WebError as error:
        remedy = (
            f"Try again, or raise {section}.timeout_seconds"
            if isinstance(error, http_client.TooSlowError)
            else f"Check the server, and {section}.url"
        )
        raise _failure(endpoint, str(error), f"{remedy} in {config_file()}.") from None
    if not 200 <= reply.status < 300:
        failure = _failure(endpoint, f"answered {reply.status}", _remedy(endpoint, reply.status))
        is_about_thinking = reply.status in (400, 422) and _ABOUT_THINKING.search(reply.body)
        raise _ThinkingFieldError(str(failure)) if is_about_thinking else failure
    try:
        return json.loads(reply.body)
    except (ValueError, RecursionError):
        return None


def _credential_names(endpoint: Endpoint) -> list[str]:
    return [
        f"VAULTSYNC_{endpoint.section.upper()}_{name}" for name in ("TOKEN", "USER", "PASSWORD")
    ]


def _authorization(endpoint: Endpoint) -> dict[str, str]:
    names = _credential_names(endpoint)
    try:
        token, user, password = map(credential, names)
    except VaultError as error:
        raise ModelError(str(error)) from None
    if token and not token.isascii():
        raise ModelError(f"{names[0]} holds a character that no token has. Copy it again.")
    if (token and user) or (password and not user):
        raise ModelError("Set either {}, or {} and {}.".format(*names))
    if user:
        pair = base64.b64encode(f"{user}:{password or ''}".encode()).decode()
        return {"Authorization": f"Basic {pair}"}
    return {"Authorization": f"Bearer {token}"} if token else {}


def _remedy(endpoint: Endpoint, status: int) -> str:
    section = endpoint.section
    if 300 <= status < 400:
        setting = f"{section}.url in {config_file()}"
        return f"Redirects are not followed: set {setting} to the final address."
    if status in (401, 403):
        return "Check {}, or {} and {}.".format(*_credential_names(endpoint))
    if status == 413:
        return "Send less at once, or raise the server's limit."
    if status in (408, 429) or status >= 500:
        return "Try again later; the server's log has the cause."
    if not endpoint.model:
        return f"Set {section}.model in {config_file()}: most servers need it, as Ollama does."
    return f"Check {section}.url and {section}.model in {config_file()}, and the server's log."


def _not_compatible(endpoint: Endpoint) -> ModelError:
    remedy = f"Check {endpoint.section}.url in {config_file()}; it usually ends in /v1."
    return _failure(endpoint, "did not reply as an OpenAI-compatible server does", remedy)


def _failure(endpoint: Endpoint, cause: str, remedy: str) -> ModelError:
    host = urlsplit(endpoint.url).netloc.rpartition("@")[2]
    return ModelError(f"The {endpoint.noun} at {host} {cause}. {remedy}")
