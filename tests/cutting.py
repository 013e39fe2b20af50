"""A sender that dies halfway through a request."""

import socket
from urllib.parse import urlsplit


def send_up_to(end, request, *, chunked=False):
    """Sends a request's body as far as `end`, hangs up, and waits until the server has done so too."""
    url, body = urlsplit(request.url), request.body.encode() if isinstance(request.body, str) else request.body
    headers, part = {"Host": url.netloc, **request.headers}, body[: body.index(end)]
    if chunked:
        del headers["Content-Length"]
        headers["Transfer-Encoding"], part = "chunked", b"%x\r\n%s\r\n" % (len(part), part)
    head = "".join(f"{name}: {value}\r\n" for name, value in headers.items())
    with socket.create_connection((url.hostname, url.port), timeout=30) as sender:
        sender.sendall(f"POST {url.path} HTTP/1.1\r\n{head}\r\n".encode() + part)
        sender.shutdown(socket.SHUT_WR)
        return sender.makefile("rb").read()
