"""A schedule in which the site is also operated, and suffers what an operator's machine does.

During the storm a file is imported, accounts come and go, retention deletes and backups are taken.
Between ticks the disk may fill, a blob be damaged, the clock leap, or a backup be restored.
"""

from contextlib import suppress
from functools import partial

from functions.adapt.job import adapt
from functions.score.job import score
from functions.search.job import index
from newsvane.backup.restoring import restore_from
from newsvane.backup.saving import back_up
from newsvane.importing.articles import read_articles
from newsvane.importing.dialect import Dialect
from shared.core.errors import AlreadyExistsError, NotFoundError, StorageError
from shared.core.settings import Settings
from shared.core.times import DAY, MINUTE, to_iso
from shared.runtime.clock import follow_clock
from shared.services.accounts.moderation import change_reader, erase_reader
from shared.services.personal.events import vote
from tests.faults import newsroom
from tests.faults.schedules import StormySite, standing_in
from tests.support.clock import NOON
from tests.support.faults import Killed
from tests.support.samples import about, publish

MISHAPS = ("full disk", "damaged blob", "clock ahead", "clock behind", "restore")
_RETENTION_DAYS = 30
# Far enough to make every article look old enough for retention.
_LEAP = 2 * _RETENTION_DAYS * DAY


def play(seed, folder):
    """Without a seed, nothing goes wrong and nothing overlaps."""
    site = OperatedSite(seed, folder)
    with standing_in(site.news):
        site.grow_old_articles()
        for site.news.round in range(newsroom.ROUNDS):
            site.tick()
            site.let_time_pass()
            mishap = site.storm.chance.choice(MISHAPS) if seed else None
            site.suffered.append(mishap)
            getattr(site, mishap.replace(" ", "_") if mishap else "tick")()
            site.let_time_pass()
        site.storm.calm = True
        site.storm.run()
        site.operator.work(len(site.operator.errands))
        site.calm_down(days=6)  # retention takes three nights, after any rebuild
    return site


class OperatedSite(StormySite):
    def __init__(self, seed, folder):
        super().__init__(seed, Settings(data_dir=folder / "data", retention_days=_RETENTION_DAYS))
        self.operator = _Operator(self, folder / "history.csv")
        self.backup = folder / "site.backup"
        self.suffered = []
        self.first_scores = {}  # by article id, as they were when first noticed
        self.backed_up = None  # the articles that the latest backup must hold
        self._is_backing_up = False

    def grow_old_articles(self):
        """Six that are due for retention as the storm begins. One of them has a vote."""
        self.clock.advance(-_LEAP)
        old = (about("baking", n, self.clock(), published=self.clock()) for n in range(90, 96))
        self.old = publish(self.store, old)
        score(self.run)
        vote(self.store, self.readers["ada"].id, self.old[0], 1, self.clock())
        self.clock.advance(2 * DAY)
        for job in (score, adapt, score, index):
            job(self.run)
        self.clock.now = NOON

    def tick(self):
        if not self.store.restores.unfinished():  # or the commands would be refused
            self.operator.start()
            if not self._is_backing_up and self.storm.chance.random() < 0.3:
                self._is_backing_up = True
                self.storm.start("backup", self._back_up)
        super().tick()
        for article_id, arrival in self.store.articles.arrivals(self._listed()).items():
            self.first_scores.setdefault(article_id, arrival.predicted)

    def full_disk(self):
        self.storm.disk_is_full = True
        self.tick()
        self.storm.disk_is_full = False

    def damaged_blob(self):
        # Names are random, so the choice goes by job and part.
        heads = map(self.store.heads.read, ("score", "adapt", "activity", "readers"))
        chance = self.storm.chance
        blobs = [head.blobs[part] for head in heads for part in sorted(head.blobs)]
        for blob in chance.sample(blobs, min(len(blobs), chance.choice([1, 1, 3, 99]))):
            path = self.run.settings.data_dir / "blobs" / blob
            content = path.read_bytes() if path.exists() else b""
            half = len(content) // 2
            damaged = chance.choice([None, b"", content[:half], content[:half] + bytes(half)])
            path.unlink(missing_ok=True) if damaged is None else path.write_bytes(damaged)
        self.tick()

    def clock_ahead(self):
        self._with_clock_off_by(_LEAP)

    def clock_behind(self):
        self._with_clock_off_by(-3 * DAY)

    def restore(self):
        """A backup is taken and put back in place, as on AWS, while jobs and clients go on."""
        self.storm.finish()
        self._insist("backup", self._back_up)
        publish(self.store, [about("space", 99, self.clock())])
        begin = partial(restore_from, self.run, self.backup, replace=True)
        resume = partial(restore_from, self.run, self.backup)
        self._insist("restore", begin, until=self.store.restores.unfinished)
        if self.store.restores.unfinished():
            half = list(self.store.table.scan())
            self.clock.advance(MINUTE)
            self.tick()
            assert list(self.store.table.scan()) == half, "the site was not closed"
        if self.store.restores.unfinished():
            self._insist("restore", resume, until=lambda: not self.store.restores.unfinished())

    def _with_clock_off_by(self, seconds):
        follow_clock(self.store, self.clock)
        self.clock.advance(seconds)
        follow_clock(self.store, self.clock)
        self.tick()
        self.storm.finish()
        self.clock.advance(MINUTE - seconds)

    def _insist(self, name, command, until=lambda: False):
        """Runs a command until it succeeds or `until` holds. The last try meets no fault."""
        done = []
        for _ in range(3):
            self.storm.start(name, lambda: done.append(command()))
            while not done and self.storm.has_actor(name):
                self.storm.run()
            if done or until():
                return
        command()

    def _back_up(self):
        old = {card.id for card in self.old[1:]}
        listed = set(self._listed()) - old
        try:
            back_up(self.run, self.backup)
            self.backed_up = listed
        finally:
            self._is_backing_up = False

    def _listed(self):
        return [article_id for _, article_id in self.store.articles.newest(None)]


class _Operator:
    """Runs errands in turn, and each again until it succeeds."""

    def __init__(self, site, history):
        self._site, self._store, self._is_busy = site, site.run.store, False
        rows = (f"{n},Comet almanac {n},{to_iso(NOON - (9 - n) * DAY)},{n}" for n in range(1, 7))
        history.write_text("\n".join(["id,title,published,votes", *rows]))
        self.errands = [partial(self._import, history)]
        for name, end in (("dee", self._ban), ("eve", self._erase)):
            self.errands += [partial(errand, name) for errand in (self._join, self._vote, end)]

    def start(self):
        if not self._is_busy:
            self._is_busy = True
            self._site.storm.start("operator", partial(self.work, 2))

    def work(self, attempts):
        for _ in range(attempts):
            with suppress(StorageError, Killed):
                if self.errands:
                    self.errands[0]()
                    self.errands.pop(0)
        self._is_busy = False

    def _import(self, history):
        with read_articles(history, self._site.clock(), Dialect()) as articles:
            self._store.articles.add(articles)

    def _join(self, name):
        with suppress(AlreadyExistsError):
            self._store.readers.add(name, self._site.clock())

    def _vote(self, name):
        reader = self._store.readers.named(name)
        vote(self._store, reader.id, self._site.old[0], 1, self._site.clock())

    def _ban(self, name):
        change_reader(self._store, self._store.readers.named(name), self._site.clock(), banned=True)

    def _erase(self, name):
        with suppress(NotFoundError):
            erase_reader(self._store, self._store.readers.named(name), self._site.clock())
