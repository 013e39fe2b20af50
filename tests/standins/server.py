"""What every stand-in shares: a real HTTP server on loopback that records requests and can be told to fail."""

import json
import re
import threading
from collections.abc import Iterator
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit


@dataclass
class Request:
    method: str
    path: str
    query: dict
    headers: object
    body: bytes
    target: str = ""  # the path and query as they were sent

    @property
    def json(self):
        return json.loads(self.body)


@dataclass
class Response:
    status: int = 200
    body: object = None  # bytes, an iterator of bytes to send as they come, or anything JSON
    headers: dict = field(default_factory=dict)


HANG_UP = Response(0)


@dataclass
class Fault:
    method: str
    path: str
    response: Response
    after_acting: bool


class Server(ThreadingHTTPServer):
    request_queue_size = 1024

    def handle_error(self, request, client_address):
        """A client that was killed is no error here. A stand-in's own errors are kept in `errors`."""


class StandIn:
    """Subclasses implement `handle(request) -> Response`. Use one as a context manager."""

    def __init__(self):
        self.requests, self.faults, self.errors = [], [], []
        self.lock = threading.RLock()
        self.server = Server(("127.0.0.1", 0), _handler_for(self))
        self.url = f"http://127.0.0.1:{self.server.server_port}"

    def __enter__(self):
        threading.Thread(target=self.server.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.server.shutdown()
        self.server.server_close()
        if self.errors:
            raise self.errors[0]

    def fail(self, method, path, response, *, times=1, after_acting=False):
        """The next requests whose path matches get `response`; with `after_acting`, they take effect all the same."""
        self.faults += [Fault(method, path, response, after_acting)] * times

    def calls(self, method, path):
        return [each for each in self.requests if each.method == method and re.search(path, each.path)]

    def respond(self, request):
        with self.lock:
            self.requests.append(request)
            fault = next(
                (f for f in self.faults if f.method == request.method and re.search(f.path, request.path)), None
            )
            if fault:
                self.faults.remove(fault)
        if fault and not fault.after_acting:
            return fault.response
        response = self.handle(request)
        return fault.response if fault else response

    def handle(self, request):
        raise NotImplementedError


def _handler_for(standin):
    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True
        wbufsize = -1

        def answer(self):
            url = urlsplit(self.path)
            body = self.rfile.read(length := int(self.headers.get("Content-Length", 0)))
            if len(body) < length:  # its sender was killed, and no service acts on half a request
                self.close_connection = True
                return
            query = {name: values[-1] for name, values in parse_qs(url.query).items()}
            try:
                response = standin.respond(Request(self.command, url.path, query, self.headers, body, self.path))
            except Exception as error:
                standin.errors.append(error)
                response = Response(500)
            if response is HANG_UP:
                self.close_connection = True
                return
            content = response.body
            if not isinstance(content, bytes | Iterator):
                content = b"" if content is None else json.dumps(content).encode()
            self.send_response(response.status)
            for name, value in {"Content-Type": "application/json", **response.headers}.items():
                self.send_header(name, value)
            if isinstance(content, Iterator):
                self.send_chunks(content)
                return
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

        def send_chunks(self, chunks):
            self.send_header("Transfer-Encoding", "chunked")
            self.end_headers()
            try:
                for chunk in chunks:
                    self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))
                    self.wfile.flush()
                self.wfile.write(b"0\r\n\r\n")
            except Exception as error:
                standin.errors += [] if isinstance(error, ConnectionError) else [error]
                self.close_connection = True

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = answer

        def log_message(self, *_):
            pass

    return Handler
