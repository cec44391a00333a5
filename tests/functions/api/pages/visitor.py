"""Uses the site as a browser without JavaScript would."""

from urllib.parse import urljoin

import lxml.html
import urllib3

PASSWORD = "correct horse"


class Page:
    def __init__(self, visitor, url, response):
        self._visitor = visitor
        self.url = url
        self.path = url.removeprefix(visitor.origin)
        self.status = response.status
        self.headers = response.headers
        self.html = response.data.decode()
        self.tree = lxml.html.fromstring(self.html)

    @property
    def text(self):
        return " ".join(self.tree.xpath("//main")[0].text_content().split())

    @property
    def titles(self):
        return [link.text_content().strip("\u2060") for link in self.all("//a[@data-open]")]

    @property
    def problem(self):
        return self.all("string(//*[@role='alert'])")

    @property
    def secret(self):
        return self.all("//*[@class='secret']/input/@value")[0]

    def all(self, xpath):
        return self.tree.xpath(xpath)

    def value(self, name):
        return self.all(f"//main//*[@name='{name}']")[0].value

    def follow(self, words):
        return self._visitor.open(self.all(f"//a[normalize-space()='{words}']/@href")[0])

    def press(self, words, /, *, within="", **typed):
        """Fills in the form of the first such button, and sends it."""
        button = self.all(f"{within}//button[normalize-space()='{words}' or @title='{words}']")[0]
        form = (button.xpath("ancestor::form") or self.all(f"//*[@id='{button.get('form')}']"))[0]
        assert typed.keys() <= set(form.inputs.keys())
        fields = [(name, value) for name, value in form.form_values() if name not in typed]
        for name, given in typed.items():
            fields += [(name, item) for item in (given if isinstance(given, list) else [given])]
        if button.get("name"):
            fields.append((button.get("name"), button.get("value")))
        action = urljoin(self.url, button.get("formaction") or form.get("action") or "")
        return self._visitor.open(action, "POST", fields, multipart=bool(form.get("enctype")))


class Visitor:
    def __init__(self, origin):
        self.origin = origin
        self.cookie = ""
        self._pool = urllib3.PoolManager(retries=False, timeout=60)

    def request(self, address, method="GET", fields=None, multipart=False):
        url = urljoin(self.origin, address)
        assert url.startswith(f"{self.origin}/")
        body = {"fields": fields or {}, "encode_multipart": multipart} if method == "POST" else {}
        response = self._pool.request(method, url, headers={"Cookie": self.cookie}, **body)
        self.cookie = response.headers.get("Set-Cookie", self.cookie).partition(";")[0]
        return response

    def open(self, address, *how, **options):
        response = self.request(address, *how, **options)
        if response.status == 303:
            return self.open(response.headers["Location"])
        return Page(self, urljoin(self.origin, address), response)

    def sign_in(self, name, password=PASSWORD, at="/sign-in"):
        return self.open(at).press("Sign in", name=name, password=password)
