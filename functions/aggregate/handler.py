"""The Lambda handlers: `dispatch` queues the due feeds on a schedule, and `poll` polls them."""

from aws_lambda_powertools.utilities.batch import BatchProcessor, EventType
from aws_lambda_powertools.utilities.batch.types import PartialItemFailureResponse
from aws_lambda_powertools.utilities.data_classes.sqs_event import SQSRecord
from chalice.app import Chalice, CloudWatchEvent, Rate, SQSEvent

from functions.aggregate import job
from shared.runtime.jobs import Counts
from shared.runtime.lambdas import invoke, measure, publish, run_within
from shared.services.status import overdue_jobs

app = Chalice(app_name="newsvane-aggregate", configure_logs=False)


# infra/template.yaml sets the real schedule and queue.
@app.schedule(Rate(5, unit=Rate.MINUTES))
def dispatch(event: CloudWatchEvent) -> Counts:
    run = run_within(event.context)
    counts = invoke("aggregate", job.dispatch, run)
    # A stalled job cannot report itself, so dispatch does. If dispatch stalls, the metric stops.
    measure("StalledJobs", len(overdue_jobs(run.store.runs.last_successes(), run.clock())))
    return counts


@app.on_sqs_message(queue="feeds")
def poll(event: SQSEvent) -> PartialItemFailureResponse:
    records = event.to_dict()["Records"]
    run = run_within(event.context)
    if run.store.restores.unfinished():
        return {"batchItemFailures": []}  # the feeds stay due, and are queued again afterwards
    counts, unfinished = job.poll_messages(run, [record["body"] for record in records])
    publish("poll", counts)

    def confirm(record: SQSRecord) -> None:
        if record.body in unfinished:
            raise TimeoutError("Time ran out before all of the message's feeds were polled.")

    processor = BatchProcessor(EventType.SQS, raise_on_entire_batch_failure=False)
    with processor(records, confirm):
        processor.process()
    return processor.response()
