import asyncio
import base64
import gzip
import subprocess
import sys
from dataclasses import replace

import pytest

from tests.helpers import set_device_settings, tls_context
from vaultsync.net.llm import ModelError, chat, transcribe
from vaultsync.settings.device import config_file, load_device
from vaultsync.settings.schema import SettingsError

TOKEN = "open" + "-sesame"
WORDS = "My locker is number 4417"
ASKED = [{"role": "user", "content": WORDS}]
OK = b"HTTP/1.1 200 OK\r\n"


def failure(settings):
    with pytest.raises(ModelError) as caught:
        chat(settings, ASKED)
    return caught.value


def device_with(text):
    set_device_settings(text)
    return load_device()


def test_there_is_no_default_address(llm_server):
    device = load_device()
    assert device.llm.url == device.transcription.url == ""
    assert f"Set llm.url in {config_file()}" in str(failure(device.llm))


@pytest.mark.parametrize(
    ("given", "base"),
    [
        ("http://localhost:11434", "http://localhost:11434/v1"),
        ("http://localhost:11434/v1/", "http://localhost:11434/v1"),
        ("https://example.org/api/v2/chat/completions", "https://example.org/api/v2"),
        ("http://[::1]:8080/", "http://[::1]:8080/v1"),
        ("", ""),
    ],
)
def test_an_address_is_read_as_its_base(llm_server, given, base):
    assert device_with(f"llm:\n  url: '{given}'\n").llm.url == base


@pytest.mark.parametrize(
    "given",
    [
        "localhost:11434",
        "ftp://example.org",
        "http://localhost:99999",
        f"http://me:{TOKEN}@example.org/v1",
        f"http://example.org/v1?key={TOKEN}",
    ],
)
def test_a_bad_address_is_refused_with_its_line(llm_server, given):
    with pytest.raises(SettingsError, match=r"config.yaml:2: llm.url cannot be") as caught:
        device_with(f"llm:\n  url: {given}\n")
    assert TOKEN not in str(caught.value)


def test_a_token_among_the_settings_is_ignored_with_a_warning(llm_server):
    (warning,) = device_with(f"llm:\n  token: {TOKEN}\n").warnings
    assert "llm.token" in str(warning) and TOKEN not in str(warning)


def test_a_chat_keeps_to_the_contract(llm_server):
    schema = {"type": "object", "properties": {}, "required": [], "additionalProperties": False}
    llm_server.say(" {} ")
    asked = [{"role": "user", "content": "菜园 🌧 \udce9"}]
    assert chat(llm_server.configure().llm, asked, schema=schema, max_tokens=9) == "{}"
    (request,) = llm_server.requests
    assert request.prompt == "菜园 🌧 ?"
    assert request.fields["response_format"]["json_schema"]["schema"] == schema
    assert request.fields["max_tokens"] == 9


def test_thoughts_and_broken_characters_are_left_out(llm_server):
    llm_server.say("<think>\nHm.\n</think>\n\nPorto \ud83c")
    assert chat(llm_server.configure().llm, ASKED) == "Porto ?"


def test_a_server_with_no_switch_for_thinking_is_asked_again_without(llm_server):
    llm_server.thinking = "unknown"
    llm_server.say("Hello")
    assert chat(llm_server.configure().llm, ASKED) == "Hello"
    assert ["reasoning_effort" in asked.fields for asked in llm_server.requests] == [True, False]


def test_a_missing_model_is_named_as_the_cause(llm_server):
    assert "400. Set llm.model" in str(failure(device_with(f"llm:\n  url: {llm_server.url}").llm))
    [warning] = device_with("llm:\n  url: http://localhost:11434").warnings
    assert "llm.model is not set" in warning.message


def test_it_can_be_called_from_an_event_loop(llm_server):
    async def ask():
        return chat(llm_server.configure().llm, ASKED)

    llm_server.say("Hello")
    assert asyncio.run(ask()) == "Hello"


def test_audio_is_uploaded_without_its_name(llm_server, tmp_path):
    audio = bytes(range(256)) * 40
    (file := tmp_path / 'about "Ines".M4A').write_bytes(audio)
    llm_server.say(" Slept well. ")
    assert transcribe(llm_server.configure().transcription, file) == "Slept well."
    assert llm_server.requests[0].fields["file"] == ("audio.m4a", "audio/mp4", audio)


def test_bearer_auth(llm_server, monkeypatch):
    llm_server.authorization = f"Bearer {TOKEN}"
    settings = llm_server.configure().llm
    assert "answered 401. Check VAULTSYNC_LLM_TOKEN" in str(failure(settings))
    monkeypatch.setenv("VAULTSYNC_LLM_TOKEN", TOKEN)
    llm_server.say("Hello")
    assert chat(settings, ASKED) == "Hello"


def test_basic_auth_from_systemd(llm_server, monkeypatch, tmp_path):
    llm_server.authorization = "Basic " + base64.b64encode("sam:grüne: Tür".encode()).decode()
    (tmp_path / "VAULTSYNC_LLM_PASSWORD").write_text("grüne: Tür\n", encoding="utf-8")
    monkeypatch.setenv("CREDENTIALS_DIRECTORY", str(tmp_path))
    monkeypatch.setenv("VAULTSYNC_LLM_USER", "sam")
    llm_server.say("Hello")
    assert chat(llm_server.configure().llm, ASKED) == "Hello"


def test_one_endpoint_never_gets_the_token_of_the_other(llm_server, monkeypatch, tmp_path):
    monkeypatch.setenv("VAULTSYNC_LLM_TOKEN", TOKEN)
    (file := tmp_path / "a.wav").write_bytes(b"RIFF")
    llm_server.say("Hello")
    transcribe(llm_server.configure().transcription, file)
    assert "Authorization" not in llm_server.requests[0].headers


@pytest.mark.parametrize(
    "given",
    [
        {"TOKEN": f"{TOKEN}\nmore"},
        {"TOKEN": f"“{TOKEN}”"},
        {"TOKEN": TOKEN, "USER": "sam"},
        {"PASSWORD": TOKEN},
    ],
)
def test_unusable_credentials_send_nothing(llm_server, monkeypatch, given):
    for name, value in given.items():
        monkeypatch.setenv(f"VAULTSYNC_LLM_{name}", value)
    message = str(failure(llm_server.configure().llm))
    assert "VAULTSYNC_LLM_TOKEN" in message and TOKEN not in message
    assert llm_server.requests == []


@pytest.mark.parametrize("status", [301, 302, 307, 308])
def test_a_redirect_is_not_followed(llm_server, start_llm_server, status):
    other = start_llm_server()
    llm_server.respond(status, headers={"Location": f"{other.url}/chat/completions"})
    assert "Redirects are not followed" in str(failure(llm_server.configure().llm))
    assert other.requests == []


def test_a_local_model_is_not_called_through_a_proxy(llm_server, start_llm_server, monkeypatch):
    for name in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("http_proxy", start_llm_server().url.removesuffix("/v1"))
    llm_server.say("Hello")
    assert chat(llm_server.configure().llm, ASKED) == "Hello"


def test_a_silent_server_times_out(llm_server):
    llm_server.hang()
    message = str(failure(llm_server.configure(timeout=0.3).llm))
    assert "within 0.3 seconds" in message and "llm.timeout_seconds" in message


@pytest.mark.parametrize("start", [OK + b"X-Wait: ", OK + b"\r\n"], ids=["headers", "body"])
def test_a_dripping_reply_ends_at_the_deadline(llm_server, start):
    llm_server.drip(start)
    assert "within 1.5 seconds" in str(failure(llm_server.configure(timeout=1.5).llm))
    assert llm_server.hung_up.wait(20)


@pytest.mark.parametrize(
    "body",
    [
        b"",
        b"<html>Sign in</html>",
        b"\xff\xfe\x00",
        b"[" * 100_000,
        b"[]",
        b'{"choices": []}',
        b'{"choices": [{"message": {"content": null}}]}',
        b'{"choices": [{"message": {"content": 7}}]}',
        b'{"error": {"message": "busy"}}',
        gzip.compress(b" " * 5_000_000),
    ],
    ids=range(10),
)
def test_junk_is_a_model_error(llm_server, body):
    llm_server.respond(200, body, {"Content-Encoding": "gzip"} if body[:1] == b"\x1f" else {})
    assert "did not reply as an OpenAI-compatible" in str(failure(llm_server.configure().llm))


@pytest.mark.parametrize(
    ("queue", "cause"),
    [
        (lambda server: server.say("  "), "gave no text"),
        (lambda server: server.say("<think>Hm"), "gave no text"),
        (lambda server: server.say("She does", finish_reason="length"), "was cut off"),
        (
            lambda server: server.respond(400, WORDS.encode()),
            "answered 400. Check llm.url and llm.model",
        ),
        (lambda server: server.respond(413), "Send less"),
        (lambda server: server.respond(429), "answered 429. Try again later"),
        (lambda server: server.respond(500, TOKEN.encode(), {"X-Echo": TOKEN}), "answered 500"),
        (
            lambda server: server.respond(302, headers={"Location": f"/?key={TOKEN}"}),
            "answered 302",
        ),
        (lambda server: server.raw(f"HTTP/1.1 401 {TOKEN}\r\n\r\n".encode()), "answered 401"),
        (lambda server: server.raw(f"{TOKEN} {WORDS}\r\n\r\n".encode()), "does not speak HTTP"),
        (lambda server: server.raw(OK + b"Content-Length: 90\r\n\r\n{"), "broke off"),
        (lambda server: server.raw(b""), "broke off"),
        (lambda server: setattr(server, "thinking", "always"), "spent its 512 tokens on thinking"),
        (
            lambda server: server.drip(OK + b"\r\n", b" " * 65_536, pause=0),
            "more than 1,000,000 bytes",
        ),
        (lambda server: server.stop(), "cannot be reached"),
    ],
)
def test_a_failure_names_its_cause_and_quotes_nothing(
    llm_server, monkeypatch, traces, queue, cause
):
    monkeypatch.setenv("VAULTSYNC_LLM_TOKEN", TOKEN)
    llm_server.authorization = f"Bearer {TOKEN}"
    queue(llm_server)
    error = failure(llm_server.configure().llm)
    assert cause in str(error)
    shown = traces(error)
    assert TOKEN not in shown and WORDS not in shown


def test_a_wrong_path_model_or_scheme_is_explained(llm_server):
    settings = llm_server.configure().llm
    for wrong in ({"url": llm_server.url + "/api"}, {"model": "absent"}):
        assert "404. Check llm.url and llm.model" in str(failure(replace(settings, **wrong)))
    secure = replace(settings, url=llm_server.url.replace("http", "https"))
    assert "does not speak HTTPS" in str(failure(secure))


def test_https_needs_a_trusted_certificate(llm_server, monkeypatch, tmp_path):
    context = tls_context(tmp_path / "cert")
    llm_server.socket = context.wrap_socket(llm_server.socket, server_side=True)
    settings = replace(llm_server.configure().llm, url=llm_server.url.replace("http", "https"))
    assert "does not trust" in str(failure(settings))
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "cert"))
    llm_server.say("Hello")
    assert chat(settings, ASKED) == "Hello"


def test_the_http_library_is_imported_only_for_a_call():
    code = "import sys, vaultsync.net.llm; print('httpx2' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "False\n"
