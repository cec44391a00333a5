"""Posts to chat and push services. Apprise composes the requests, and `sending` makes them.

Import it where it is used: Apprise is slow to load.
"""

from contextvars import ContextVar
from dataclasses import dataclass, field
from functools import partialmethod
from importlib import import_module
from io import BytesIO
from typing import Any, NamedTuple
from urllib.parse import urlsplit

import requests
from apprise import AppriseAsset, NotifyFormat

from shared.core.errors import DeliveryError, InvalidInputError
from shared.net.links import DEFAULT_PORTS
from shared.net.sending import send


class Service(NamedTuple):
    name: str
    plugin: str  # its module and class, under apprise.plugins
    schemes: tuple[str, ...]
    issues_addresses: bool = False  # https ones, by which it is recognised too
    is_self_hosted: bool = False


# Only services whose messages are tested to be inert. Others of Apprise's open their own sockets.
SERVICES = (
    Service("Slack", "slack.NotifySlack", ("slack",), issues_addresses=True),
    Service("Discord", "discord.NotifyDiscord", ("discord",), issues_addresses=True),
    Service("Teams", "workflows.NotifyWorkflows", ("workflow", "workflows"), issues_addresses=True),
    Service("Matrix", "matrix.base.NotifyMatrix", ("matrix", "matrixs"), is_self_hosted=True),
    Service("ntfy", "ntfy.NotifyNtfy", ("ntfy", "ntfys"), True, is_self_hosted=True),
    Service("Gotify", "gotify.NotifyGotify", ("gotify", "gotifys"), is_self_hosted=True),
    Service("Pushover", "pushover.NotifyPushover", ("pover",)),
    Service("Telegram", "telegram.NotifyTelegram", ("tgram",)),
)
# These would read a file, or have feed text read as markup.
_REFUSED_OPTIONS = {"template", "format", "emojis"}
_ASSET = {"app_id": "Newsvane", "app_desc": "Newsvane", "image_url_mask": "", "image_url_logo": ""}


def service_of(address: str) -> Service | None:
    """None for an address that is no chat or push service's."""
    scheme = address.partition("://")[0].lower()
    for service in SERVICES:
        if scheme in service.schemes:
            return service
        may_be_own = scheme == "https" and service.issues_addresses
        if may_be_own and _plugin_class(service).parse_native_url(address):
            return service
    return None


def check(address: str) -> None:
    """Raises InvalidInputError unless Apprise can use the address."""
    _plugin(address)


def post(
    address: str, title: str, text: str, *, may_be_private: bool, is_markdown: bool = False
) -> None:
    """Raises DeliveryError. Only the host and port that the address names may be private."""
    attempt = _Attempt(address if may_be_private else None)
    text_format = NotifyFormat.MARKDOWN if is_markdown else NotifyFormat.TEXT
    token = _attempt.set(attempt)
    try:
        # The plugin is not kept, so that Matrix's signs out while requests are still allowed.
        is_sent = _plugin(address).notify(body=text, title=title, body_format=text_format)
    finally:
        _attempt.reset(token)
    if not is_sent:
        raise attempt.failures[-1] if attempt.failures else DeliveryError("It refused the message.")


def _plugin(address: str) -> Any:
    service = service_of(address)
    assert service is not None
    plugin = _plugin_class(service)
    try:
        is_native = address.lower().startswith("https:")
        arguments = plugin.parse_native_url(address) if is_native else plugin.parse_url(address)
        if refused := _REFUSED_OPTIONS.intersection(arguments["qsd"]):
            raise InvalidInputError(f"The address cannot have the option “{min(refused)}”.")
        return plugin(**{**arguments, "asset": AppriseAsset(**_ASSET)})  # type: ignore[arg-type]
    except InvalidInputError:
        raise
    except Exception:  # noqa: BLE001 - Apprise's errors are of many kinds, and quote the secret
        raise InvalidInputError(f"That is not a whole {service.name} address.") from None


def _plugin_class(service: Service) -> Any:
    module, _, name = f"apprise.plugins.{service.plugin}".rpartition(".")
    namespace = vars(import_module(module))
    namespace["requests"] = _CHECKED_REQUESTS
    return namespace[name]


@dataclass
class _Attempt:
    private_address: str | None
    failures: list[DeliveryError] = field(default_factory=list)

    def trusts(self, url: str) -> bool:
        if self.private_address is None:
            return False
        given, asked = urlsplit(self.private_address), urlsplit(url)
        ports = [given.port] if given.port else DEFAULT_PORTS.values()
        return asked.hostname == given.hostname and (
            (asked.port or DEFAULT_PORTS.get(asked.scheme)) in ports
        )


_attempt: ContextVar[_Attempt] = ContextVar("attempt")


class _CheckedRequests:
    """Stands in for the `requests` module in a plugin. It offers no other way to the network."""

    codes = requests.codes
    RequestException = requests.RequestException
    TooManyRedirects = requests.TooManyRedirects

    def request(self, method: str, url: str, **options: Any) -> requests.Response:
        if (attempt := _attempt.get(None)) is None:
            raise requests.RequestException
        parts = {name: options.get(name) for name in ("headers", "data", "json", "params", "auth")}
        request = requests.Request(method, url, **parts).prepare()
        body = request.body.encode() if isinstance(request.body, str) else request.body
        assert isinstance(body, bytes | None)
        headers = {name: str(value) for name, value in request.headers.items()}
        headers.pop("Content-Length", None)
        try:
            answer = send(
                method.upper(),
                request.url or url,
                headers,
                body,
                may_be_private=attempt.trusts(url),
            )
        except DeliveryError as error:
            attempt.failures.append(error.with_traceback(None))
            raise requests.RequestException from None
        if failure := answer.failure:
            attempt.failures.append(failure)
            if failure.asks_to_slow_down:  # the plugin would sleep for as long as it is told
                raise requests.RequestException
        response = requests.Response()
        response.status_code, response.raw = answer.status, BytesIO(answer.body)
        response.headers.update(answer.headers)
        return response

    get = partialmethod(request, "GET")
    post = partialmethod(request, "POST")
    put = partialmethod(request, "PUT")


_CHECKED_REQUESTS = _CheckedRequests()
