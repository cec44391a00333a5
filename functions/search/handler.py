from chalice.app import Chalice, CloudWatchEvent, Rate

from functions.search import job
from shared.runtime.jobs import Counts
from shared.runtime.lambdas import invoke, run_within

app = Chalice("newsvane-search", configure_logs=False)


@app.schedule(Rate(1, Rate.MINUTES))
def index(event: CloudWatchEvent) -> Counts:
    run = run_within(event.context)
    return invoke("search", job.index, run) if job.is_due(run) else Counts()
