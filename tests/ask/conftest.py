import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        content = body["messages"][0]["content"]
        parts = [{"text": content}] if isinstance(content, str) else content
        request = {
            "body": body,
            "path": self.path,
            "authorization": self.headers["Authorization"],
            "text": "".join(part.get("text", "<image>") for part in parts),
            "images": [part["image_url"]["url"] for part in parts if "image_url" in part],
        }
        with self.server.lock:
            self.server.requests.append(request)
            request["number"] = len(self.server.requests)
        reply = self.server.respond(request)
        if not isinstance(reply, tuple):
            choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": reply}}
            reply = (200, {"choices": [choice]})
        status, payload, *headers = reply
        try:
            self.send_response(status)
            for name, value in {
                "Content-Type": "application/json",
                "Retry-After-Ms": "1",
                **dict(headers),
            }.items():
                self.send_header(name, value)
            self.end_headers()
            self.wfile.write(json.dumps(payload).encode())
        except OSError:
            pass  # the client has timed out

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    """A loopback endpoint. Its `respond(request)` gives a reply's text, or (status, JSON, *headers)."""
    for variable in ("OPENAI_API_KEY", "OPENAI_BASE_URL", "ROMCLEVR_API_KEY"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests, server.lock, server.respond = [], threading.Lock(), lambda request: "yes"
        server.url = f"http://127.0.0.1:{server.server_port}/v1"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
