"""A chat-completions endpoint on loopback that answers from a script."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from types import SimpleNamespace


def answer(finish_reason="stop", **fields):
    """A reply in which the model gives these fields, and says nothing in the others."""
    return says(json.dumps({"name": None, "requests": [], "notes": []} | fields), finish_reason)


def says(content, finish_reason="stop", refusal=None):
    message = {"role": "assistant", "content": content, "refusal": refusal}
    return 200, {"choices": [{"index": 0, "message": message, "finish_reason": finish_reason}]}


def fails(status, message="no"):
    return status, {"error": {"message": message}}


@contextmanager
def scripted_endpoint():
    """Set `.reply` to a function from a call to a status and a body. Each call is kept in `.calls`."""
    endpoint = SimpleNamespace(calls=[], reply=lambda call: answer(), stopping=threading.Event())

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            raw = self.rfile.read(int(self.headers["Content-Length"])).decode()
            body = json.loads(raw)
            shown = body["messages"][-1]["content"]
            call = SimpleNamespace(path=self.path, headers=self.headers, raw=raw, body=body, shown=shown)
            endpoint.calls.append(call)
            status, reply = endpoint.reply(call)
            data = reply if isinstance(reply, bytes) else json.dumps(reply).encode()
            with suppress(ConnectionError):  # the client may have given up
                self.send_response(status)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(data)))
                self.send_header("Retry-After-Ms", "1")
                self.send_header("Location", "/elsewhere")
                self.end_headers()
                self.wfile.write(data)

        def log_message(self, *_):
            pass

    class Server(ThreadingHTTPServer):
        request_queue_size = 64

    with Server(("127.0.0.1", 0), Handler) as server:
        endpoint.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        try:
            yield endpoint
        finally:
            endpoint.stopping.set()
            server.shutdown()
