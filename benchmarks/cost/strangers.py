"""The most that visitors without an account can add to a month's bill, at the gateway's throttle.

    python -m benchmarks.cost.strangers

They are taken to spend their whole allowance, and to send the dearest refused request all month.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.cost.bill import DAYS, GIGABYTE, HEADER_BYTES, LOG_BYTES, PRICES, START_CPU
from benchmarks.cost.day import PROCESS_LIFE
from benchmarks.cost.meter import Meter, Used, gigabyte_seconds
from benchmarks.cost.template import Template, read_template
from functions.api.app import ROUTES
from functions.api.http.allowance import REPORT_EVERY, Allowance
from functions.api.http.calls import Site
from shared.core.prices import price
from shared.core.settings import Settings
from shared.core.times import DAY, HOUR
from shared.storage.readers.credentials import Kind
from shared.storage.store import open_embedded
from tests.support.clock import FakeClock
from tests.support.gateway import Gateway

TARGET = 100
# Each hour, a process serves one request from each share before it learns that they are spent.
# Assumed: a cold search of a large archive, and a sign-in.
_DEAREST_REQUESTS = 100e-6 + 25e-6
_UNKNOWN = f"{'0' * 20}_{'0' * 48}"  # well formed, so that it is looked up
_CREDENTIALS = [
    {"authorization": ""},
    {"authorization": f"Bearer {Kind.API}_{_UNKNOWN}"},
    {"authorization": "", "cookie": f"newsvane={Kind.SESSION}_{_UNKNOWN}"},
]


def worst_month(template: Template) -> dict[str, float]:
    """In dollars, by cause."""
    requests = template.requests_a_second * DAY * DAYS
    megabytes = template.functions["api"].megabytes
    process_hours = template.burst * DAYS * DAY / HOUR
    start = gigabyte_seconds(Used(cpu=START_CPU), megabytes) * PRICES["Lambda GB-seconds"]
    flat = PRICES["Gateway requests"] + PRICES["Lambda invocations"]
    flat += LOG_BYTES / GIGABYTE * PRICES["Logs, GB"]
    budget = Settings().visitor_budget
    reports = PRICES["DynamoDB write units"] / (REPORT_EVERY * 1e-9)
    return {
        "Gateway, invocations and logs": requests * flat,
        "Refusing": requests * _dearest_refusal(template),
        "The allowance, and counting it": budget * (1 + reports),
        "Overspending, and cold starts": process_hours
        * (_DEAREST_REQUESTS + 2 * REPORT_EVERY * 1e-9 + start * HOUR / PROCESS_LIFE),
    }


def _dearest_refusal(template: Template) -> float:
    """Tries every route with no credentials, a wrong token and a stale cookie."""
    with TemporaryDirectory() as folder:
        meter, clock = Meter(open_embedded(Path(folder))), FakeClock()
        store = meter.new_store()
        site = Site(store, Settings(data_dir=Path(folder), public=True), clock)
        gateway = Gateway(site, Allowance(store, 0, 1))
        prices = []
        for route in ROUTES:
            path = route.path.replace("{", "").replace("}", "")
            for headers in _CREDENTIALS:
                gateway.request("", route.method, path, headers=headers)  # warms the process
                clock.advance(1)
                with meter.invocation("api") as used:
                    for _ in range(template.requests_a_second):
                        body = gateway.request("", route.method, path, headers=headers)["body"]
                        used["bytes out"] += len(body) + HEADER_BYTES
                prices.append(_price(used, template) / template.requests_a_second)
    return max(prices)


def _price(used: Used, template: Template) -> float:
    return price(
        read_units=used["read units"],
        write_units=used["write units"],
        blob_reads=used["S3 reads"],
        gigabyte_seconds=gigabyte_seconds(used, template.functions["api"].megabytes),
        bytes_out=used["bytes out"],
    )


def report(template: Template) -> bool:
    """Prints the worst month, and returns whether it meets the target."""
    month = worst_month(template)
    print(f"\nThe most that strangers add, at {template.requests_a_second} requests a second")
    for cause, dollars in (*month.items(), ("Dollars", sum(month.values()))):
        print(f"{cause:42}{dollars:8.2f}")
    return sum(month.values()) <= TARGET


if __name__ == "__main__":
    raise SystemExit(not report(read_template()))
