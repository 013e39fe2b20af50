from django.urls import path

from triggers.email import views
from triggers.email.transports import webhooks

urlpatterns = [
    path("mail/act/<str:token>/", views.act),
    # Mailgun sends the raw mail only to an address that ends in "mime".
    path("hooks/mail/<slug:provider>/mime", webhooks.receive),
]
