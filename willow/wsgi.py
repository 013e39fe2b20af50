from collections.abc import Iterable
from typing import Any

from django.core.wsgi import get_wsgi_application

from willow.net import web_threads

_django = get_wsgi_application()


def application(environ: dict[str, Any], start_response: Any) -> Iterable[bytes]:
    web_threads.this_thread.serving = True
    return _django(environ, start_response)
