from chalice.app import Chalice, CloudWatchEvent, Rate

from functions.notify import job
from shared.runtime.jobs import Counts
from shared.runtime.lambdas import invoke, run_within

app = Chalice("newsvane-notify", configure_logs=False)


@app.schedule(Rate(1, Rate.MINUTES))
def notify(event: CloudWatchEvent) -> Counts:
    run = run_within(event.context)
    return invoke(job.JOB, job.notify, run) if job.is_due(run) else Counts()
