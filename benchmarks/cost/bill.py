"""List prices, and a month's bill from a day's use."""

from collections.abc import Mapping
from typing import NamedTuple

from benchmarks.cost.day import PROCESS_LIFE
from benchmarks.cost.meter import Used, gigabyte_seconds
from benchmarks.cost.template import Template
from shared.core.times import DAY

DAYS = 365 / 12
GIGABYTE = 2**30

# In dollars: us-east-1, arm64 and no free tier, as listed in 2025.
PRICES = {
    "DynamoDB write units": 0.625e-6,
    "DynamoDB read units": 0.125e-6,
    "DynamoDB storage, GB": 0.25,
    "Point-in-time recovery, GB": 0.20,
    "Lambda GB-seconds": 0.0000133334,
    "Lambda invocations": 0.20e-6,
    "S3 writes": 5e-6,
    "S3 reads": 0.4e-6,
    "S3 storage, GB": 0.023,
    "SQS requests": 0.4e-6,
    "Gateway requests": 1e-6,
    "Data out, GB": 0.09,
    "Logs, GB": 0.50 + 0.03,  # taken in, and kept for a month
    "Custom metrics": 0.30,
    "Metrics in alarms": 0.10,
}

# Assumed. Lambda's three lines for an invocation, and ours.
_LOG_BYTES = 700
# The CPU of a new process's imports, which Lambda bills.
_START_CPU = 1.0
# Lambda keeps five long polls of 20 seconds open on the queue.
_EMPTY_RECEIVES = 5 * DAY / 20
_HEADER_BYTES = 700


class Line(NamedTuple):
    name: str
    amount: float
    dollars: float


def monthly(
    daily: Mapping[str, Used], template: Template, table_bytes: float, blob_bytes: float
) -> list[Line]:
    total = sum(daily.values(), Used())
    requests = daily.get("api", Used())["invocations"]
    starts = Used(cpu=_START_CPU * DAY / PROCESS_LIFE)
    a_day = {
        "DynamoDB write units": total["write units"],
        "DynamoDB read units": total["read units"],
        "Lambda GB-seconds": sum(
            gigabyte_seconds(used + starts, template.functions[name].megabytes)
            for name, used in daily.items()
        ),
        "Lambda invocations": total["invocations"],
        "S3 writes": total["S3 writes"],
        "S3 reads": total["S3 reads"],
        "SQS requests": total["SQS requests"] + _EMPTY_RECEIVES,
        "Gateway requests": requests,
        "Data out, GB": (total["bytes out"] + requests * _HEADER_BYTES) / GIGABYTE,
        "Logs, GB": total["invocations"] * _LOG_BYTES / GIGABYTE,
    }
    amounts = {name: amount * DAYS for name, amount in a_day.items()} | {
        "DynamoDB storage, GB": table_bytes / GIGABYTE,
        "Point-in-time recovery, GB": table_bytes / GIGABYTE * template.has_recovery,
        "S3 storage, GB": blob_bytes / GIGABYTE,
        # StalledJobs, and ArticlesAdded, which is billed only in hours that have it.
        "Custom metrics": 1 + ("poll" in daily),
        "Metrics in alarms": template.alarm_metrics,
    }
    return [Line(name, amounts[name], amounts[name] * price) for name, price in PRICES.items()]
