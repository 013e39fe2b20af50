"""The least a webhook can cost: a bare Django view, on the same server and database, that verifies and inserts.

`python -m benchmarks.floor PORT` serves it.
"""

import hmac
import json
import os
import sys
from base64 import b64decode, b64encode

urlpatterns = []


def application():
    import django
    from django.conf import settings
    from django.core.wsgi import get_wsgi_application
    from django.db import connection, models
    from django.http import HttpResponse
    from django.urls import path

    from willow.settings import environment

    url = os.environ.get("DATABASE_URL")
    database = environment.postgresql(url, 8) if url else environment.sqlite("floor.sqlite3")
    database["ENGINE"] = f"django.db.backends.{'postgresql' if url else 'sqlite3'}"
    settings.configure(DATABASES={"default": database}, ROOT_URLCONF=sys.modules[__name__], SECRET_KEY="floor")
    django.setup()
    key = b64decode(os.environ["RECALL_WEBHOOK_SECRET"].removeprefix("whsec_"))

    class Row(models.Model):
        id = models.BigAutoField(primary_key=True)
        text = models.TextField()

        class Meta:
            app_label = "floor"

    def hook(request):
        signed = f"{request.headers['webhook-id']}.{request.headers['webhook-timestamp']}.".encode() + request.body
        expected = "v1," + b64encode(hmac.digest(key, signed, "sha256")).decode()
        if not hmac.compare_digest(expected, request.headers["webhook-signature"]):
            return HttpResponse(status=401)
        Row.objects.create(text=" ".join(word["text"] for word in json.loads(request.body)["data"]["data"]["words"]))
        return HttpResponse()

    with connection.schema_editor() as schema:
        schema.create_model(Row)
    connection.close()
    urlpatterns.extend([path("hooks/recall", hook), path("healthz", lambda request: HttpResponse())])
    return get_wsgi_application()


if __name__ == "__main__":
    from granian import Granian

    server = Granian("floor", port=int(sys.argv[1]), interface="wsgi", blocking_threads=8, log_enabled=False)
    server.serve(target_loader=application, wrap_loader=False)
