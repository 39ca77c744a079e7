"""The command line. Each command is a module here, imported when it is used."""

import gc
import os
import signal
import sys
from importlib import import_module
from keyword import iskeyword
from pathlib import Path

import click

from dagtest.model.errors import UsageError
from dagtest.model.suggest import did_you_mean

COMMANDS = ("check", "run", "render", "graph", "explain", "init", "import", "doctor", "daemon")


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name in COMMANDS:
            name = f"{cmd_name}_" if iskeyword(cmd_name) else cmd_name
            return getattr(import_module(f"{__name__}.{name}"), name)
        if not ctx.resilient_parsing and (suggestion := did_you_mean(cmd_name, COMMANDS)):
            raise UsageError(f"there is no command {cmd_name!r}; {suggestion}")
        return None


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="dagtest")
def dagtest() -> None:
    """Find what would fail in production in an Airflow DAG repository.

    \b
    Examples:
      dagtest check                 load every DAG, render its templates, apply the rules
      dagtest run dags/orders.py    dry-run a file's DAGs on fake BigQuery, S3 and databases
      dagtest explain dag-cycle     read about a rule

    Exit codes: 0 no errors, 1 findings, 2 wrong usage or settings, 3 a bug in dagtest, 4 nothing could be checked.

    \b
    Shell completion (or zsh_source, fish_source):
      eval "$(_DAGTEST_COMPLETE=bash_source dagtest)"
    """


def main() -> None:
    """The one boundary between the user's mistakes and our bugs."""
    # This process holds plain data with no cycles, and much of it.
    gc.set_threshold(200_000)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(128 + signal.SIGTERM))
    try:
        code = dagtest(prog_name="dagtest", standalone_mode=False)
    except click.ClickException as error:
        error.show()
        code = error.exit_code
    except UsageError as error:
        print_error(error)
        code = 2
    except click.Abort:
        code = 128 + signal.SIGINT
    except Exception:
        import traceback

        from dagtest.report.masking import MASKER

        trace = MASKER.mask(traceback.format_exc())
        click.echo(f"{trace}\ndagtest: this is a bug in dagtest, not in your repository", err=True)
        code = 3
    # Python would otherwise search all of it for garbage on its way out.
    gc.freeze()
    sys.exit(code or 0)


def print_error(error: UsageError) -> None:
    from dagtest.report.masking import MASKER
    from dagtest.report.words import printable

    with_short_paths = MASKER.mask(str(error)).replace(f"{Path.cwd()}{os.sep}", "")
    click.echo(f"dagtest: {printable(with_short_paths)}", err=True)
