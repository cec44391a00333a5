from dataclasses import replace

from chalice.app import Chalice, CloudWatchEvent

from functions.adapt import job
from shared.runtime.jobs import Counts
from shared.runtime.lambdas import invoke, run_within

app = Chalice("newsvane-adapt", configure_logs=False)


@app.schedule("cron(0/15 * * * ? *)")
def adapt(event: CloudWatchEvent) -> Counts:
    """Runs the job at midnight, and again every 15 minutes until the day's work is done."""
    run = replace(run_within(event.context), force=event.detail.get("force") is True)
    return invoke("adapt", job.adapt, run) if run.force or job.is_due(run) else Counts()
