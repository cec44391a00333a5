"""The context passed to views: the long-lived Site, and a Call for each request."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import ParamSpec, TypeVar
from urllib.parse import urlsplit

from chalice.app import Request

from functions.api.http.visitors import visitor_of
from shared.core.records import Listing, Reader
from shared.core.settings import Settings
from shared.core.times import HOUR, Clock, system_clock
from shared.models.reader.marks import ReaderView
from shared.services.accounts.auth import Accounts
from shared.services.lists import Lists
from shared.services.predictions import Predictor
from shared.storage.store import Store

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Site:
    """The store, settings and caches, which live as long as the process."""

    store: Store
    settings: Settings
    clock: Clock = system_clock
    local: bool = False  # true under `newsvane serve`, which listens on loopback

    @cached_property
    def lists(self) -> Lists:
        return Lists(self.store)

    def has_one_reader(self) -> bool:
        """A site found to have several is not asked again that hour, which saves it a read."""
        hour = self.clock() // HOUR
        if hour not in self._hour_with_company:
            if len(list(self.store.readers.all(limit=2))) < 2:
                return True
            self._hour_with_company[:] = [hour]
        return False

    @cached_property
    def _hour_with_company(self) -> list[int]:
        return []

    @cached_property
    def predictor(self) -> Predictor:
        return Predictor(self.store, self.settings)

    @property
    def is_open(self) -> bool:
        """Whether anyone may register without an invitation."""
        return self.settings.registration == "open"

    @cached_property
    def root(self) -> str:
        """The path that every link starts with. Empty unless the base URL has one."""
        return urlsplit(self.settings.base_url or "").path


@dataclass(frozen=True)
class Call:
    site: Site
    request: Request
    now: int
    reader: Reader | None = None
    session: str | None = None  # the session's secret, if the reader was identified by cookie
    shows_bodies: bool = False  # of the articles that it lists, as an output feed does

    @property
    def signed_in(self) -> Reader:
        """The reader, on routes that admit only readers."""
        assert self.reader is not None
        return self.reader

    @property
    def is_alone(self) -> bool:
        """Whether the caller is the site's only reader."""
        return self._counting_readers()

    @property
    def view(self) -> ReaderView:
        """The caller's mutes and marks, as they are when this is first used."""
        return self._viewing()

    def start_page(self) -> None:
        """Starts to read what the frame of every page shows."""
        _ = self._counting_readers

    def start_bodies(self, listings: Sequence[Listing]) -> None:
        """Starts to find out where their bodies are, if those will be shown."""
        if self.shows_bodies:
            self.start(self.site.store.articles.spans, [item.article.id for item in listings])

    @cached_property
    def _counting_readers(self) -> Callable[[], bool]:
        return self.start(self.site.has_one_reader) if self.reader else lambda: False

    @cached_property
    def _viewing(self) -> Callable[[], ReaderView]:
        return self.start(self.site.lists.view, self.reader)

    def start(self, work: Callable[P, T], *given: P.args, **named: P.kwargs) -> Callable[[], T]:
        """Begins work that waits on storage, and returns what gives its result."""
        return self.site.store.table.start(partial(work, *given, **named))

    @property
    def is_safe(self) -> bool:
        return self.request.method in ("GET", "HEAD")

    @property
    def base_url(self) -> str:
        """The prefix of absolute links: the configured base URL, or else the request's own."""
        host = self.request.headers.get("host", "")
        return self.site.settings.base_url or f"{self.request.context['scheme']}://{host}"

    @property
    def origin(self) -> str:
        """The site's origin, as a browser sends it in the Origin header."""
        scheme, host, *_ = urlsplit(self.base_url)
        return f"{scheme}://{host}"

    @property
    def visitor(self) -> str:
        """The client's IP address, for limits."""
        peer, hops = self.request.context["address"], self.request.headers.get("x-forwarded-for")
        return visitor_of(peer, hops or "", self.site.settings.trusted_proxies)

    @property
    def accounts(self) -> Accounts:
        return Accounts(self.site.store, self.now, visitor=self.visitor, is_open=self.site.is_open)
