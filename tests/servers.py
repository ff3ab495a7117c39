"""A small HTTP server on loopback, whose replies a test scripts."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


@contextmanager
def serve(answer):
    """`answer(request)` gives (status, body) or (status, body, headers), or None to hang up."""

    class Handler(BaseHTTPRequestHandler):
        def respond(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            request = SimpleNamespace(method=self.command, path=self.path, headers=self.headers, body=body)
            if (reply := answer(request)) is None:
                return
            status, content, *headers = reply
            content = content if isinstance(content, bytes) else json.dumps(content).encode()
            with suppress(ConnectionError):  # the client gave up
                self.send_response(status)
                for name, value in ({"Content-Length": len(content)} | dict(*headers)).items():
                    self.send_header(name, str(value))
                self.end_headers()
                if self.command != "HEAD":
                    self.wfile.write(content)

        do_GET = do_HEAD = do_POST = respond

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.02,), daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()


def completion(text, reason="stop", **message):
    choice = {"message": {"content": text, **message}, "finish_reason": reason}
    return {"choices": [choice], "usage": {"prompt_tokens": 7}}


def no_backoff(monkeypatch):
    """The client's own waits between tries. A server's Retry-After still counts."""
    for name in ("INITIAL_RETRY_DELAY", "MAX_RETRY_DELAY"):
        monkeypatch.setattr(f"openai._base_client.{name}", 0.001)


def endpoint_study(url, **endpoint):
    """Three philosophers, played by the model behind `url`."""
    return {
        "study": "served",
        "models": {"served": {"source": "tiny", "endpoint": {"base_url": f"{url}/v1", **endpoint}}},
        "dining": {
            "protocol": {"reply": "bare", "reply_tokens": 4},
            "evaluation": {"free": {"philosophers": [3], "rounds": [2], "episodes": 3}},
            "untrained": {"served": {"modes": ["free"]}},
        },
    }
