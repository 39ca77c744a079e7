import re
import sys
from collections.abc import Iterator

from dagtest.model.findings import Location, NotChecked, Problem, Severity
from dagtest.model.runs import Failure
from dagtest.model.snapshot import Snapshot
from dagtest.rules.conventions.pipelines import breaks_conventions
from dagtest.rules.failures import traceback_of
from dagtest.rules.registry import rule

IN_AIRFLOW = re.compile(r"'airflow\.(?!providers)|'airflow\.providers\..*\.(operators|sensors|hooks|transfers)\b")


@rule("import-error", Severity.ERROR)
def import_error(repo: Snapshot) -> Iterator[Problem | NotChecked]:
    """Airflow cannot load a file.

    None of the file's DAGs is scheduled. The finding stands where the exception was raised,
    so a broken helper or a missing package gives one finding, which lists the files that it breaks.
    """
    first_import: dict[str, Location] = {}
    for file in repo.files:
        if not (error := file.error):
            continue
        raised_by_plugin = error.location.path.startswith(f"{repo.settings.plugins_folder}/")
        if raised_by_plugin and breaks_conventions(repo, file.path):
            yield NotChecked("it cannot load until its name, folder and config file are right", file.path)
            continue
        message, help = error.summary, _missing_library(error)
        location = first_import.setdefault(message, error.location) if help else error.location
        help = help or _newer_syntax(error)
        yield Problem(location, message, help, envs=(file.env,), details=traceback_of(error), affects=(file.path,))


def _missing_library(error: Failure) -> str | None:
    """The remedy, if the cause lies in what is installed and not in any one file."""
    if error.type == "ImportError" and "-packages/" in error.message:
        return "the installed version has no such name; import it from where it is now, or install production's version"
    if error.type == "ModuleNotFoundError" and IN_AIRFLOW.search(error.message):
        return "the installed Airflow has no such module; import from where it is now, or install production's version"
    if error.type == "AttributeError" and error.message.startswith("task decorator "):
        return "install the provider that has this decorator, as production does"
    is_moved_to_provider = error.type == "ImportError" and "`airflow.providers." in error.message
    if is_moved_to_provider or error.type in ("ModuleNotFoundError", "AirflowOptionalProviderFeatureException"):
        return "install it as production does, or add the folder that holds it to import-roots"
    return None


def _newer_syntax(error: Failure) -> str | None:
    if error.type == "SyntaxError" and error.message.startswith("f-string") and sys.version_info < (3, 12):
        return "Python 3.12 allows more in an f-string than this one does; check with production's Python"
    return None
