"""`dagtest daemon`."""

import click

from dagtest.cli.options import locate
from dagtest.workers.daemon.client import Daemon
from dagtest.workers.daemon.contact import IDLE_MINUTES, Answer

_STATES = {"starting": "is importing libraries", "ready": "is ready", "busy": "is working for another command"}


@click.group(short_help="Keep Airflow imported between commands.")
def daemon() -> None:
    """Keep Airflow and your libraries imported, so that check, run, render, the hook and pytest start at once.

    Results are the same with and without the daemon. It holds none of the repository's code, and leaves when it has
    been idle for a while, or when packages or settings have changed.

    \b
    Examples:
      dagtest daemon start
      dagtest daemon status
    """


@daemon.command()
def start() -> None:
    """Start this repository's daemon, and wait until it is ready."""
    click.echo(f"{_describe(Daemon(locate(())[0]).start())}; it leaves after {IDLE_MINUTES} idle minutes")


@daemon.command()
def stop() -> None:
    """Stop it. A command that is using it goes on without it."""
    click.echo("the daemon has stopped" if Daemon(locate(())[0]).stop() else "no daemon is running")


@daemon.command()
def status() -> int:
    """Say whether it runs. The exit code is 1 if it does not."""
    answer = Daemon(locate(())[0]).status()
    click.echo(_describe(answer) if answer else "no daemon is running")
    return 0 if answer else 1


def _describe(answer: Answer) -> str:
    return f"the daemon {_STATES[answer.state]} (process {answer.pid})"
