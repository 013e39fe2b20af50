import io
import socket
import zipfile

from tests.process import ROOT

FILL = """
import os
from benchmarks.history import fill
from meetings.models import Meeting
fill(3, 5)
for meeting in Meeting.objects.all():
    Meeting.objects.filter(pk=meeting.pk).update(summary=os.urandom(5_000_000).hex())
"""


def test_a_large_export_arrives_whole_even_after_one_that_was_broken_off(installation):
    willow = installation
    dana = willow.set_up()
    willow.serve()
    dana.add_agent()
    willow.run("shell", "-c", FILL, PYTHONPATH=str(ROOT))
    with socket.create_connection(("127.0.0.1", willow.port)) as impatient:
        head = f"GET /api/v1/me/export HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {dana.key}\r\n\r\n"
        impatient.sendall(head.encode())
        assert impatient.recv(100).startswith(b"HTTP/1.1 200")
    answer = dana.request("GET", "/me/export")
    assert len(answer.content) == int(answer.headers["Content-Length"]) > 10**7
    assert zipfile.ZipFile(io.BytesIO(answer.content)).testzip() is None
    assert "Traceback" not in willow.log.read_text()
