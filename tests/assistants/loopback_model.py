"""A model on loopback that streams and calls tools, in the protocols of four vendors.

tests/servers/llm.py rightly refuses both, since vaultsync itself needs neither.
"""

import json
import threading
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def _anthropic(asked, text, tool, id):
    start, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": text}
    if tool:
        start = {"type": "tool_use", "id": f"toolu_{id}", "name": tool[0], "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(tool[1])}
    usage = {"input_tokens": 10, "output_tokens": 2}
    message = {"id": f"msg_{id}", "type": "message", "role": "assistant", "model": asked["model"]}
    stop = {"stop_reason": "tool_use" if tool else "end_turn"}
    return [
        {"type": "message_start", "message": message | {"content": [], "usage": usage}},
        {"type": "content_block_start", "index": 0, "content_block": start},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": stop, "usage": usage},
        {"type": "message_stop"},
    ]


def _responses(asked, text, tool, id):
    content = [{"type": "output_text", "text": text}]
    item = {"type": "message", "id": f"msg_{id}", "role": "assistant", "content": content}
    if tool:
        namespace, _, name = tool[0].rpartition(".")
        item = {"type": "function_call", "call_id": f"call_{id}", "name": name}
        item |= {"arguments": json.dumps(tool[1]), "namespace": namespace or None}
    return [
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": {"id": f"resp_{id}"}},
    ]


def _gemini(asked, text, tool, id):
    part = {"functionCall": {"name": tool[0], "args": tool[1]}} if tool else {"text": text}
    return [
        {"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}
    ]


def _chat(asked, text, tool, id):
    said = {"role": "assistant", "content": text}
    if tool:
        function = {"name": tool[0], "arguments": json.dumps(tool[1])}
        call = {"index": 0, "id": f"call_{id}", "type": "function", "function": function}
        said["tool_calls"] = [call]
    choice = {"index": 0, "finish_reason": "tool_calls" if tool else "stop"}
    choice["delta" if asked.get("stream") else "message"] = said
    return [{"id": str(id), "model": asked["model"], "choices": [choice]}]


_PROTOCOLS = {
    "/v1/messages": _anthropic,
    "/v1/responses": _responses,
    ":streamGenerateContent": _gemini,
    ":generateContent": _gemini,
    "/v1/chat/completions": _chat,
}


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        asked = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        path, model = self.path.partition("?")[0], self.server
        protocol = next((make for end, make in _PROTOCOLS.items() if path.endswith(end)), None)
        streams = asked.get("stream") or path.endswith(":streamGenerateContent")
        if not (protocol and (streams or protocol in (_chat, _gemini))):
            return self.send_error(404)
        model.requests.append(asked)
        # A request with no tools is one on the side, as for a title.
        is_scripted = model.replies and (asked.get("tools") or model.scripts_all)
        reply = model.replies.popleft() if is_scripted else "Noted."
        text, tool = (reply, None) if isinstance(reply, str) else (None, reply)
        events = protocol(asked, text, tool, len(model.requests))
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream" if streams else "application/json")
        self.end_headers()
        if not streams:
            return self.wfile.write(json.dumps(events[0]).encode())
        for event in events:
            name = f"event: {event['type']}\n" if "type" in event else ""
            self.wfile.write(f"{name}data: {json.dumps(event)}\n\n".encode())
        return self.wfile.write(b"data: [DONE]\n\n" if protocol is _chat else b"")

    def log_message(self, *_):
        pass


class Model(ThreadingHTTPServer):
    """Says the next of its `replies` (a text, or a tool and its arguments), or else "Noted"."""

    def __init__(self, scripts_all=False):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.requests, self.replies, self.scripts_all = [], deque(), scripts_all
        self.address = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def say(self, text):
        self.replies.append(text)

    def call(self, tool, **arguments):
        self.replies.append((tool, arguments))

    @property
    def conversation(self):
        """The messages that it was given the last time."""
        asked = self.requests[-1]
        return asked.get("messages") or asked.get("input") or asked["contents"]

    @property
    def read(self):
        """Their texts, in the chat protocol."""
        return "\n".join(message["content"] or "" for message in self.conversation)

    @property
    def last(self):
        return self.conversation[-1]["content"]
