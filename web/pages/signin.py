from allauth.account import views as allauth
from django.urls import path

from web.views import leads_elsewhere

urlpatterns = [
    path("sign-in", leads_elsewhere(allauth.login), name="account_login"),
    path("sign-out", allauth.logout, name="account_logout"),
    path("deactivated", allauth.account_inactive, name="account_inactive"),
]
