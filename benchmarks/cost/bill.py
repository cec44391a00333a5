"""List prices, and a month's bill from a day's use."""

from collections.abc import Mapping
from typing import NamedTuple

from benchmarks.cost.day import PROCESS_LIFE
from benchmarks.cost.meter import Used, gigabyte_seconds
from benchmarks.cost.template import Template
from shared.core import prices
from shared.core.times import DAY

DAYS = 365 / 12
GIGABYTE = 2**30

# In dollars: us-east-1, arm64 and no free tier, as listed in 2025.
PRICES = {
    "DynamoDB write units": prices.WRITE_UNIT,
    "DynamoDB read units": prices.READ_UNIT,
    "DynamoDB storage, GB": 0.25,
    "Point-in-time recovery, GB": 0.20,
    "Lambda GB-seconds": prices.GIGABYTE_SECOND,
    "Lambda invocations": 0.20e-6,
    "S3 writes": 5e-6,
    "S3 reads": prices.BLOB_READ,
    "S3 storage, GB": 0.023,
    "SQS requests": 0.4e-6,
    "Gateway requests": 1e-6,
    "Data out, GB": prices.GIGABYTE_OUT,
    "Logs, GB": 0.50 + 0.03,  # taken in, and kept for a month
    "Custom metrics": 0.30,
    "Metrics in alarms": 0.10,
}

# What every account gets free each month, for as long as it exists.
ALWAYS_FREE = {
    "DynamoDB storage, GB": 25,
    "Lambda GB-seconds": 400_000,
    "Lambda invocations": 1_000_000,
    "SQS requests": 1_000_000,
    "Data out, GB": 100,
    "Logs, GB": 5,
    "Custom metrics": 10,
    "Metrics in alarms": 10,
}

# Assumed. Lambda's three lines for an invocation, and ours.
LOG_BYTES = 700
# The CPU of a new process's imports, which Lambda bills, and of loading numpy and the embedding.
START_CPU, _MODELS_CPU = 1.0, 0.5
_WITH_MODELS = ("api", "score", "search")  # on a site that has articles
# Lambda keeps five long polls of 20 seconds open on the queue.
_EMPTY_RECEIVES = 5 * DAY / 20
HEADER_BYTES = 700


class Line(NamedTuple):
    name: str
    amount: float

    @property
    def dollars(self) -> float:
        return self.amount * PRICES[self.name]

    @property
    def beyond_free_tier(self) -> "Line":
        return Line(self.name, max(self.amount - ALWAYS_FREE.get(self.name, 0), 0))


def monthly(
    daily: Mapping[str, Used], template: Template, table_bytes: float, blob_bytes: float
) -> list[Line]:
    total = sum(daily.values(), Used())
    requests = daily.get("api", Used())["invocations"]
    has_feeds = "poll" in daily

    def starts(function: str) -> Used:
        each = START_CPU + _MODELS_CPU * (has_feeds and function in _WITH_MODELS)
        return Used(cpu=each * DAY / PROCESS_LIFE)

    a_day = {
        "DynamoDB write units": total["write units"],
        "DynamoDB read units": total["read units"],
        "Lambda GB-seconds": sum(
            gigabyte_seconds(used + starts(name), template.functions[name].megabytes)
            for name, used in daily.items()
        ),
        "Lambda invocations": total["invocations"],
        "S3 writes": total["S3 writes"],
        "S3 reads": total["S3 reads"],
        "SQS requests": total["SQS requests"] + _EMPTY_RECEIVES,
        "Gateway requests": requests,
        "Data out, GB": (total["bytes out"] + requests * HEADER_BYTES) / GIGABYTE,
        "Logs, GB": total["invocations"] * LOG_BYTES / GIGABYTE,
    }
    amounts = {name: amount * DAYS for name, amount in a_day.items()} | {
        "DynamoDB storage, GB": table_bytes / GIGABYTE,
        "Point-in-time recovery, GB": table_bytes / GIGABYTE * template.has_recovery,
        "S3 storage, GB": blob_bytes / GIGABYTE,
        # StalledJobs, and ArticlesAdded, which is billed only in hours that have it.
        "Custom metrics": 1 + has_feeds,
        "Metrics in alarms": template.alarm_metrics,
    }
    return [Line(name, amounts[name]) for name in PRICES]
