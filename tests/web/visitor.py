"""Willow's pages, as one person gets them over HTTP with no browser."""

import html
import re
from urllib.parse import urljoin, urlsplit

import requests

PASSWORD = " walnut trees, slowly "


class Page:
    def __init__(self, response):
        self.status, self.html, self.headers = response.status_code, response.text, response.headers
        self.path = urlsplit(response.url).path
        self.text = " ".join(html.unescape(re.sub(r"<[^>]*>", "", self.html)).split())

    def error(self, field):
        found = re.search(rf'id="id-{field}-about">\s*<p class="error"[^>]*>(.*?)</p>', self.html)
        return found and html.unescape(found[1])

    @property
    def hidden(self):
        """The hidden fields that a browser would send back."""
        return dict(re.findall(r'type="hidden" name="([\w-]+)" value="([^"]*)"', self.html))

    @property
    def to_copy(self):
        found = re.search(r'id="to-copy">(.*?)<', self.html)
        return found and found[1]


class Visitor:
    def __init__(self, site):
        self.site, self.http = site, requests.Session()
        self.http.trust_env = False

    def get(self, path, **options):
        return Page(self.http.get(urljoin(self.site, path), timeout=30, **options))

    def post(self, path, data=None, **options):
        if "csrftoken" not in self.http.cookies:
            self.get("/sign-in")
        form = {"csrfmiddlewaretoken": self.http.cookies["csrftoken"], **(data or {})}
        return Page(self.http.post(urljoin(self.site, path), form, timeout=30, **options))

    def sign_in(self, email, password=PASSWORD):
        return self.post("/sign-in", {"login": email, "password": password})
