from collections.abc import Iterator

from dagtest.model.findings import Detail, Location, NotChecked, Problem, Severity
from dagtest.model.snapshot import Snapshot
from dagtest.rules.conventions.pipelines import breaks_conventions
from dagtest.rules.registry import rule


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
        location, help = error.location, None
        if error.type in ("ModuleNotFoundError", "AirflowOptionalProviderFeatureException"):
            location = first_import.setdefault(error.message, location)
            help = "install it as production does, or add the folder that holds it to import-roots"
        details = (Detail("traceback", error.traceback),) if error.traceback else ()
        message = f"{error.type}: {error.message}"
        yield Problem(location, message, help, envs=(file.env,), details=details, affects=(file.path,))
