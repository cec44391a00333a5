"""What the bill depends on in infra/template.yaml."""

import re
from pathlib import Path
from typing import Any, NamedTuple

from cfnlint.decode import cfn_yaml

from shared.core.times import DAY, MINUTE

_PATH = Path(__file__).parents[2] / "infra" / "template.yaml"
_EVERY_N_MINUTES = re.compile(r"(?:rate\(|cron\(0/)(\d+) (?:minutes?|\* \* \* \? \*)\)")


class Function(NamedTuple):
    megabytes: int
    period: int | None  # seconds between its ticks


class Template(NamedTuple):
    functions: dict[str, Function]  # such as "score", for ScoreFunction
    alarm_metrics: int
    has_recovery: bool
    requests_a_second: int  # the gateway's throttle
    burst: int


def read_template() -> Template:
    template = cfn_yaml.load(_PATH)

    def of_type(kind: str) -> dict[str, Any]:
        resources = template["Resources"].items()
        return {name: spec["Properties"] for name, spec in resources if spec["Type"].endswith(kind)}

    [table] = of_type("DynamoDB::Table").values()
    [stage] = of_type("ApiGatewayV2::Stage").values()
    assert not any("VersioningConfiguration" in spec for spec in of_type("S3::Bucket").values())
    return Template(
        {
            name.removesuffix("Function").lower(): Function(
                (template["Globals"]["Function"] | spec)["MemorySize"], _period(spec)
            )
            for name, spec in of_type("Serverless::Function").items()
        },
        # An alarm on an expression is billed for each metric in it.
        sum(
            sum("MetricStat" in metric for metric in alarm.get("Metrics", [])) or 1
            for alarm in of_type("CloudWatch::Alarm").values()
        ),
        "PointInTimeRecoverySpecification" in table,
        template["Parameters"]["RequestsPerSecond"]["Default"],
        stage["DefaultRouteSettings"]["ThrottlingBurstLimit"],
    )


def _period(function: dict[str, Any]) -> int | None:
    for event in function.get("Events", {}).values():
        schedule = event["Properties"]["Schedule"]
        if minutes := _EVERY_N_MINUTES.fullmatch(schedule):
            return int(minutes[1]) * MINUTE
        assert schedule == "cron(0 0 * * ? *)", schedule
        return DAY
    return None
