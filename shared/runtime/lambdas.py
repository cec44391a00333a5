"""What the Lambda handlers share: the store, a deadline, logs and metrics.

Powertools is imported late, as the API's cold start has no use for it.
"""

import logging
import time
from functools import cache
from typing import TYPE_CHECKING, Any

from shared.core.settings import Settings, load_settings
from shared.core.times import MINUTE
from shared.runtime.jobs import ARTICLES_ADDED, Counts, Job, Run, perform
from shared.storage.store import Store, open_store

if TYPE_CHECKING:
    from aws_lambda_powertools import Logger

LambdaContext = Any  # Chalice wrongly annotates the context as a dict

# A job may start batches for this fraction of its time limit; the rest lets the last batch finish.
_WORKING_SHARE = 0.5
# A record of every idle tick would be most of what a quiet site writes.
HEARTBEAT = 10 * MINUTE

_OWN_PACKAGES = {"functions", "shared"}


@cache
def environment() -> tuple[Store, Settings]:
    """Sets log levels and returns the store and the settings, once per Lambda process."""
    # Silence libraries: their warnings, such as urllib3's, can quote URLs that hold secrets.
    logging.getLogger().setLevel(logging.CRITICAL)
    for package in _OWN_PACKAGES:
        logging.getLogger(package).setLevel(logging.INFO)
    settings = load_settings()
    return open_store(settings), settings


def run_within(context: LambdaContext) -> Run:
    seconds = context.get_remaining_time_in_millis() / 1000
    deadline = time.monotonic() + seconds * _WORKING_SHARE
    run = Run(*environment(), deadline=deadline, heartbeat=HEARTBEAT)
    _logger().append_keys(request_id=context.aws_request_id)
    return run


def invoke(name: str, job: Job, run: Run) -> Counts:
    counts = perform(name, job, run)
    publish(name, counts)
    return counts


def publish(name: str, counts: Counts) -> None:
    if done := +counts:
        _logger().info("Job finished", job=name, counts=done)
    # Each CloudWatch metric costs $0.30 a month, so the other counts are only logged.
    if added := done[ARTICLES_ADDED]:
        measure("ArticlesAdded", added)


def measure(metric: str, count: int) -> None:
    from aws_lambda_powertools.metrics import EphemeralMetrics, MetricUnit

    _, settings = environment()
    metrics = EphemeralMetrics(namespace="Newsvane", service=settings.stack)
    metrics.add_metric(metric, MetricUnit.Count, count)
    metrics.flush_metrics()


@cache
def _logger() -> "Logger":
    from aws_lambda_powertools import Logger
    from aws_lambda_powertools.logging.utils import copy_config_to_registered_loggers

    logger = Logger(service="newsvane")
    copy_config_to_registered_loggers(logger, include=_OWN_PACKAGES)
    return logger
