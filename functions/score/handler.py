from chalice.app import Chalice, CloudWatchEvent, Rate

from functions.score import job
from shared.runtime.jobs import Counts
from shared.runtime.lambdas import invoke, run_within

app = Chalice("newsvane-score", configure_logs=False)


@app.schedule(Rate(1, Rate.MINUTES))
def score(event: CloudWatchEvent) -> Counts:
    run = run_within(event.context)
    return invoke("score", job.score, run) if job.is_due(run) else Counts()
