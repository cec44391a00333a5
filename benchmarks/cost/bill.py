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

# Assumed. Lambda's three lines for an invocation, and ours.
LOG_BYTES = 700
# The CPU of a new process's imports, which Lambda bills.
START_CPU = 1.0
# Lambda keeps five long polls of 20 seconds open on the queue.
_EMPTY_RECEIVES = 5 * DAY / 20
HEADER_BYTES = 700


class Line(NamedTuple):
    name: str
    amount: float
    dollars: float


def monthly(
    daily: Mapping[str, Used], template: Template, table_bytes: float, blob_bytes: float
) -> list[Line]:
    total = sum(daily.values(), Used())
    requests = daily.get("api", Used())["invocations"]
    starts = Used(cpu=START_CPU * DAY / PROCESS_LIFE)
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
        "Data out, GB": (total["bytes out"] + requests * HEADER_BYTES) / GIGABYTE,
        "Logs, GB": total["invocations"] * LOG_BYTES / GIGABYTE,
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
