"""Readers with things of their own, and requests made as one or another of them."""

import hashlib
import hmac
import json
import re
from itertools import count
from typing import NamedTuple
from unittest import mock
from urllib.parse import urlencode

import urllib3

from shared.models.notifications.digests import DigestOptions
from shared.models.reader.concepts.profile import Concept, ConceptProfile, Pattern
from shared.models.reader.events import Event
from shared.models.reader.events import Kind as EventKind
from shared.services.accounts import export_and_erase
from shared.services.accounts.auth import Accounts
from shared.services.lists import Lists
from shared.services.notifications.rules import Filters, add_rule
from shared.services.personal import preferences, saved_searches
from shared.services.personal.events import record
from shared.storage.content.feeds import Subscription
from shared.storage.notifications import digests
from shared.storage.readers import passwords
from shared.storage.readers.credentials import Kind, digest

PASSWORD = "a few long words"
# Only the owner has typed the first, and only administrators may see the second.
OWNERS_WORD, FEED_SECRET = "zugzwang", "key=quixotic"
CONCEPT = Concept(OWNERS_WORD, OWNERS_WORD, count=3, mentions=3, pattern=Pattern.SINGLE)

_numbers = count()


class Prepared(NamedTuple):
    method: str
    path: str
    headers: dict[str, str]
    body: str | None


def quick_passwords():
    return mock.patch.object(passwords, "_COST", (2, 1, 1))


class Scene:
    """Three readers of their own, and fresh things for each request to act on."""

    def __init__(self, site):
        self.site, self.store, self.now = site, site.store, site.clock()
        self.credentials = site.store.credentials
        self.readers = {
            name: self._reader(name == "administrator")
            for name in ("other reader", "administrator", "owner")
        }
        self.owner, article = self.readers["owner"], site.articles[0]
        self.query = saved_searches.save_query(self.store, self.owner.id, OWNERS_WORD, self.now)
        preferences.mute(self.store, self.owner.id, [], [OWNERS_WORD], [])
        stored = self.store.event_logs.get(self.owner.id)
        stored.state.concepts = ConceptProfile((CONCEPT,))
        self.store.table.write(
            self.store.event_logs.state_write(stored, stored.state, stored.through)
        )
        done = [
            Event(article.id, kind, self.now, 0, kind)
            for kind in (EventKind.LIKE, EventKind.BOOKMARK)
        ]
        record(self.store, Lists(self.store), self.owner.id, done, self.now)
        self._digest(self.owner, f"{OWNERS_WORD}@example.org")
        self.token = self.credentials.issue(self.owner.id, Kind.API, self.now, OWNERS_WORD)

    def request(self, line, body, caller, *, forged=False):
        """Prepares it, and returns a function that sends it."""
        method, path, headers, sent = self.prepared(line, body, caller, forged=forged)
        url = self.site.stranger.origin + path
        return lambda: urllib3.request(method, url, headers=headers, body=sent, retries=False)

    def prepared(self, line, body, caller, *, forged=False):
        method, path = self._filled(line, caller).split()
        is_app = path.startswith(("/reader/", "/accounts/"))
        is_page, reader = not (is_app or path.startswith("/api/")), self.readers.get(caller)
        headers, text = {}, self._filled(json.dumps(body), caller)
        if caller == "feed token":
            token = self.credentials.issue(self.owner.id, Kind.FEED, self.now)
            path += f"{'&' if '?' in path else '?'}token={token}"
            headers["Cookie"] = f"newsvane={token}"
            if not is_page:
                headers["Authorization"] = f"Bearer {token}"
        elif reader and (is_page or forged):
            session = self.credentials.issue(reader.id, Kind.SESSION, self.now)
            headers["Cookie"] = f"newsvane={session}"
            if not forged:
                headers["X-CSRF-Token"] = hmac.new(
                    session.encode(), b"csrf", hashlib.sha256
                ).hexdigest()
        elif reader:
            headers["Authorization"] = (
                f"Bearer {self.credentials.issue(reader.id, Kind.API, self.now)}"
            )
        if isinstance(body, str):
            text = body
        elif is_page or is_app:
            headers["Content-Type"] = "application/x-www-form-urlencoded"
            text = urlencode(json.loads(text))
        return Prepared(method, path, headers, None if method == "GET" else text)

    def owned(self):
        tokens = self.credentials.holder(self.token, Kind.API, self.now)
        return export_and_erase.export(self.store, self.owner), tokens

    def _reader(self, admin=False):
        reader = self.store.readers.add(f"reader {next(_numbers)}", self.now, admin=admin)[0]
        self.store.table.write(passwords.Passwords.set_write(reader.id, PASSWORD))
        return reader

    def _feed(self):
        subscription = Subscription(f"https://example.org/{next(_numbers)}?{FEED_SECRET}", "space")
        return self.store.feeds.add([subscription])[0].id

    def _webhook(self):
        address = f"https://example.org/hook?{FEED_SECRET}"
        return add_rule(self.store, Lists(self.store), address, Filters(), self.now).id

    def _digest(self, reader, address):
        """Returns a code that both confirms and unsubscribes."""
        self.store.digests.save(
            reader.id,
            digests.Subscription(address, DigestOptions(), "", 0, "s", digest("s"), self.now),
        )
        return f"{reader.id}.s"

    def _own_token(self, caller):
        reader = self.readers.get(caller)
        return self.credentials.issue(reader.id, Kind.API, self.now) if reader else "none"

    def _filled(self, text, caller):
        invitations = self.store.invitations
        makers = {
            "article": lambda: self.site.articles[0].id,
            "asset": lambda: "site.css",
            "bystander": lambda: self._reader().id,
            "bystander_name": lambda: self._reader().name,
            "concept": lambda: CONCEPT.id,
            "digest_code": lambda: self._digest(self._reader(), "bystander@example.org"),
            "feed": self._feed,
            "format": lambda: "atom",
            "icon_key": lambda: (
                f"{self.readers.get(caller, self.owner).id}-{digest(self._own_token(caller))}"
            ),
            "invitation": lambda: invitations.add(self.now)[0].id,
            "invitation_code": lambda: invitations.add(self.now)[1],
            "mail_address": lambda: f"reader{next(_numbers)}@example.org",
            "new_name": lambda: f"newcomer {next(_numbers)}",
            "own_name": lambda: self.readers.get(caller, self.owner).name,
            "own_token": lambda: self._own_token(caller),
            "query": lambda: self.query.id,
            "reset_code": lambda: Accounts(self.store, self.now).start_reset(self._reader()),
            "stream": lambda: "user/-/state/com.google/reading-list",
            "token": lambda: digest(self.token),
            "webhook": self._webhook,
        } | dict.fromkeys(("nowhere", "version"), lambda: "anything")
        return re.sub(f"<({'|'.join(makers)})>", lambda found: makers[found[1]](), text)
