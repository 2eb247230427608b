"""`inkdigit jobs`"""

from typing import TYPE_CHECKING, Annotated

import typer

from inkdigit.cli.remote import AsJson, Server, connect, follow, inherited, print_json
from inkdigit.cli.terminal import percent, print_table, tell

if TYPE_CHECKING:
    from inkdigit.protocol import Progress

jobs = typer.Typer(name="jobs")
Id = Annotated[int, typer.Argument(min=0, help="The job's number.")]
_LISTED = 1000


@jobs.callback(invoke_without_command=True)
def _jobs(context: typer.Context, server: Server = None, as_json: AsJson = False) -> None:
    """List, watch, cancel and resume a server's training jobs."""
    if context.invoked_subcommand is None:
        list_jobs(context, server, as_json)


@jobs.command("list")
def list_jobs(context: typer.Context, server: Server = None, as_json: AsJson = False) -> None:
    """List the jobs, newest first. This is the default."""
    found = connect(context, server).jobs(_LISTED)
    if as_json or inherited(context, "as_json"):
        return print_json(found)
    rows = (
        [
            str(job.id),
            job.state,
            percent(job.progress and job.progress.fraction, decimals=0),
            percent(job.progress and job.progress.test_accuracy),
            f"{job.created.astimezone():%Y-%m-%d %H:%M}",
            job.model or job.error or "",
        ]
        for job in found
    )
    return print_table(["Job", "State", "Done", "Accuracy", "Submitted", "Result"], rows)


@jobs.command()
def watch(context: typer.Context, job: Id, server: Server = None) -> None:
    """Follow a job to its end, and print its model's name. Ctrl-C leaves it running."""
    print(follow(connect(context, server), job, _show))


@jobs.command()
def learn(
    context: typer.Context,
    start: Annotated[
        str | None, typer.Option("--from", metavar="NAME", help="By default the promoted model.")
    ] = None,
    server: Server = None,
) -> None:
    """Queue a job that fine-tunes a model on the server's corrections, and print its number."""
    print(connect(context, server).learn(start).id)


@jobs.command()
def cancel(context: typer.Context, job: Id, server: Server = None) -> None:
    """Stop a job. It keeps its checkpoint."""
    print(f"Job {job} is {connect(context, server).cancel(job).state}")


@jobs.command()
def resume(context: typer.Context, job: Id, server: Server = None) -> None:
    """Let a cancelled or failed job go on from its checkpoint."""
    print(f"Job {job} is {connect(context, server).resume(job).state}")


@jobs.command()
def delete(context: typer.Context, job: Id, server: Server = None) -> None:
    """Forget a job that has ended, with its checkpoint. Its model stays."""
    connect(context, server).delete_job(job)
    print(f"Job {job} is deleted")


def _show(progress: Progress) -> None:
    if progress.epoch_done:
        tell(f"epoch {progress.epoch}/{progress.epochs}  loss {progress.loss:.4f}")
