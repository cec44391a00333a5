"""The jobs under the lowest limit on the table's throughput that the template accepts."""

import json
import threading
import time
from collections import Counter
from dataclasses import replace
from math import ceil

from botocore.awsrequest import AWSResponse
from cfnlint.decode import cfn_yaml

from infra.deployment import TEMPLATE
from newsvane.runner import run_jobs
from shared.storage.jobs.pending import Work
from tests.support.samples import about, publish

ARTICLES = 300
THROTTLED = json.dumps({"__type": "ThrottlingException", "message": "Too many units."}).encode()


class Cap:
    """A token bucket with no burst, on a clock that moves only while the code sleeps."""

    def __init__(self, units_a_second):
        self.counts, self._rate, self._units = Counter(), units_a_second, 0
        self._lock = threading.Lock()

    def sleep(self, seconds):
        with self._lock:
            self._units = min(self._units + seconds * self._rate, self._rate)

    def admit(self, request, **_):
        operation = request.headers["X-Amz-Target"].decode().rpartition(".")[2]
        if operation in ("GetItem", "BatchGetItem", "Query"):
            return None
        items = max(1, request.body.count(b'"pk"'))
        with self._lock:
            # Like DynamoDB, it admits a request while any capacity is left, and then runs a debt.
            if self._units > 0:
                self._units -= max(items, ceil(len(request.body) / 1024))
                return None
            self.counts[operation] += 1
        answer = AWSResponse(request.url, 400, {}, None)
        answer._content = THROTTLED
        return answer


def test_throttled_jobs_are_slower_and_finish_all_their_work(run, aws_store, monkeypatch):
    lowest = cfn_yaml.load(str(TEMPLATE))["Parameters"]["TableUnitsPerSecond"]["MinValue"]
    cap = Cap(lowest / 2)  # the other half is for readers, and for the other jobs
    monkeypatch.setattr(time, "sleep", cap.sleep)
    aws_store.table.client.meta.events.register("before-send", cap.admit)

    articles = publish(aws_store, (about("space", n, run.clock()) for n in range(ARTICLES)))
    run_jobs(replace(run, store=aws_store))

    assert cap.counts["BatchWriteItem"]
    assert len(aws_store.articles.listings([article.id for article in articles])) == ARTICLES
    for work in (Work.SCORE, Work.INDEX):
        assert not list(aws_store.pending.entries(work))
