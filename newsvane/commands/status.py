from typing import TYPE_CHECKING, Annotated

import typer

from newsvane.terminal import AsJson, inert, print_json, print_table, tell
from shared.core.errors import SettingsError, StorageError
from shared.core.times import CLOCK_SKEW, DAY, HOUR, MINUTE, system_clock, to_iso

if TYPE_CHECKING:
    from shared.services.status import Status

_FAILING_SHOWN = 10


def status(
    as_json: AsJson = False,
    redrive: Annotated[
        bool, typer.Option("--redrive", help="First put the dead letters back in the queue.")
    ] = False,
    trust_clock: Annotated[
        bool, typer.Option("--trust-clock", help="First move times in the future to the present.")
    ] = False,
) -> None:
    """Show how the jobs, feeds and profiles are doing. Exits with 1 if anything needs attention."""
    from newsvane.dead_letters import EmbeddedDeadLetters, SqsDeadLetters
    from newsvane.home import data_folder, open_home
    from shared.runtime import clock
    from shared.services.damage import find_damage
    from shared.services.status import read_status

    try:
        store, settings = open_home(even_if_closed=True)
        if folder := data_folder(settings):
            folder.check()
    except StorageError as error:
        if as_json:
            print_json({"ok": False, "problems": [str(error)]})
        raise
    letters: EmbeddedDeadLetters | SqsDeadLetters
    if settings.stack:
        from infra.stack import Stack

        stack = Stack(settings.stack)
        values = stack.values()
        letters = SqsDeadLetters(values["DeadLetterQueueUrl"], store.queue)
        advice = f"See `aws logs tail {values['LogGroup']} --since 1h`."
        problems = [f"{alarm} {advice}" for alarm in stack.error_alarms()]
    elif folder is None:
        raise SettingsError("The status of data on AWS needs its stack. Name it with --stack.")
    else:
        letters, problems = EmbeddedDeadLetters(settings.data_dir), []
        advice = "Start `newsvane serve`, or see its log."
        if folder.staging.exists():
            problems.append(
                "A restore is unfinished, so the site is still the old one. If it was interrupted, "
                f"run it again, or delete {folder.staging}."
            )

    if redrive:
        tell(f"Dead letters put back: {letters.redrive():,}")
    now = system_clock()
    if trust_clock:
        clock.trust_clock(store, now)
    found, dead = read_status(store, settings, now), letters.count()
    problems += _problems(found, dead, now, advice)
    if damaged := ", ".join(damage.name for damage in find_damage(store)):
        problems.append(f"Missing or damaged: {damaged}. `newsvane repair` rebuilds them.")
    if as_json:
        print_json({"ok": not problems, "problems": problems, **_as_json(found, dead)})
    else:
        _print(found, dead, now)
        print(inert("\n".join(f"Attention: {problem}" for problem in problems)) or "All is well.")
    raise typer.Exit(1 if problems else 0)


def _problems(found: "Status", dead: int, now: int, advice: str) -> list[str]:
    problems = [*found.faults] + [
        f"{job.name} last succeeded {_ago(job.last_success, now)}. {advice}"
        if job.last_success
        else f"{job.name} has work waiting, and has not yet succeeded. {advice}"
        for job in found.jobs
        if job.stalled
    ]
    if found.future_articles:
        problems.append(
            f"Articles dated in the future: {found.future_articles:,}. If this machine's clock is "
            "right, `newsvane status --trust-clock` dates them now."
        )
    if found.most_feeds_fail:
        problems.append("Most feeds are failing. See `newsvane feeds list`.")
    if dead:
        problems.append("There are dead letters. `newsvane status --redrive` tries them again.")
    return problems


def _as_json(found: "Status", dead: int) -> dict[str, object]:
    def iso(time: int | None) -> str | None:
        return None if time is None else to_iso(time)

    return {
        "jobs": [job._asdict() | {"last_success": iso(job.last_success)} for job in found.jobs],
        "feeds": found.feeds,
        # Feed URLs are omitted: they can hold secrets, and this output ends up in logs.
        "failing_feeds": [
            {
                "id": feed.id,
                "title": feed.title,
                "failures": feed.state.failures,
                "error": feed.state.error,
            }
            for feed in found.failing
        ],
        "profiles": [{"name": name, "changed": iso(changed)} for name, changed in found.profiles],
        "dead_letters": dead,
    }


def _print(found: "Status", dead: int, now: int) -> None:
    jobs = ((job.name, _ago(job.last_success, now), job.backlog) for job in found.jobs)
    print_table(["Job", "Last success", "Backlog"], jobs)
    if found.profiles:
        ages = ((name, _ago(at, now) if at else "earlier") for name, at in found.profiles)
        print_table(["Profile", "Changed"], ages)
    if found.failing:
        worst = found.failing[:_FAILING_SHOWN]
        rows = ((feed.id, feed.title, feed.state.failures, feed.state.error) for feed in worst)
        print_table(["Failing feed", "Title", "Failures", "Cause"], rows)
    print(f"Failing feeds: {len(found.failing):,} of {found.feeds:,}. Dead letters: {dead:,}.")


def _ago(time: int | None, now: int) -> str:
    if time is None:
        return "never"
    if time > now + CLOCK_SKEW:
        return "in the future"
    for length, unit in ((DAY, "days"), (HOUR, "hours"), (MINUTE, "minutes")):
        if now - time >= 2 * length:
            return f"{(now - time) // length} {unit} ago"
    return "just now"
