"""A stand-in for a Slack webhook, on loopback."""

import json
import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

SECRET_PATH = "/services/T000/B000/s3cr3tT0ken"


class Slack(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Webhook)
        self.url = f"http://127.0.0.1:{self.server_port}{SECRET_PATH}"
        self.answer = (200, "ok")
        self.messages, self.requests = [], 0
        self.may_answer = None  # an event to wait for


class Webhook(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests += 1
        if self.server.may_answer:
            self.server.may_answer.wait()
        status, text = self.server.answer
        if status == 200:
            self.server.messages.append(body)
        self.send_response(status)
        self.send_header("Location", "/")
        self.end_headers()
        self.wfile.write(text.encode())

    def do_GET(self):
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_):
        pass


@contextmanager
def serving_slack():
    with Slack() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
