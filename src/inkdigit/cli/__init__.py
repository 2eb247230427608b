"""The command line: arguments in, terminal out.

Each command has a module of its own, which imports the heavy packages inside its functions.
"""

import gc
import logging
import sys
import warnings

import typer

from inkdigit import __version__
from inkdigit.cli import app, evaluate, export, jobs, models, read, serve, sweep, train
from inkdigit.errors import InkdigitError

# Importing Numba makes many objects and no garbage. Searching them, at start-up and again at exit,
# would take a third of a short command's time.
_OBJECTS_BETWEEN_SWEEPS = 100_000

commands = typer.Typer(
    help="Read handwritten digits and numbers, and train the networks that do it.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
commands.command()(read.read)
commands.command()(train.train)
commands.command()(evaluate.evaluate)
commands.command()(sweep.sweep)
commands.command()(export.export)
commands.command()(app.app)
commands.command()(serve.serve)
commands.add_typer(models.models)
commands.add_typer(jobs.jobs)


@commands.callback(invoke_without_command=True)
def _common(version: bool = typer.Option(False, "--version", help="Print the version.")) -> None:
    if version:
        print(__version__)
        raise typer.Exit


def main() -> None:
    """Run a command, turning bad input into one line and exit status 1."""
    gc.set_threshold(_OBJECTS_BETWEEN_SWEEPS)
    warnings.filterwarnings("ignore", "Image size")  # Pillow's, just before our own refusal
    notices = logging.getLogger("inkdigit")
    notices.addHandler(logging.StreamHandler())
    notices.setLevel(logging.INFO)
    try:
        commands(prog_name="inkdigit")
    except InkdigitError as error:
        sys.exit(f"error: {error}")
    except OSError as error:
        sys.exit(
            f"error: {error.filename}: {error.strerror}" if error.filename else f"error: {error}"
        )
    finally:
        gc.freeze()
