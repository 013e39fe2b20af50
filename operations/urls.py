from django.http import HttpRequest, HttpResponse
from django.urls import path


def metrics(request: HttpRequest) -> HttpResponse:
    from operations import metrics  # a server that nobody scrapes does not load Prometheus's library

    return metrics.metrics(request)


urlpatterns = [path("metrics", metrics)]
