"""What is installed, what was found, and what protects a dry run."""

import os
import platform
import shlex
import sys
from collections.abc import Iterator
from contextlib import closing
from importlib import metadata
from importlib.util import find_spec
from pathlib import Path
from typing import Literal

from msgspec import Struct
from packaging.requirements import Requirement

from dagtest.model.errors import UsageError
from dagtest.model.settings import Settings
from dagtest.repo.cachedir import user_cache_dir
from dagtest.repo.discovery import discover
from dagtest.repo.fixtures.strays import strays
from dagtest.repo.installation import airflow_version, installed_airflow
from dagtest.repo.root import SettingsFile, settings_file, similar_path
from dagtest.repo.settings import load_settings
from dagtest.report.spans import Span, line
from dagtest.report.words import count, listing
from dagtest.sandbox import protections
from dagtest.sandbox.kernel import DISABLE_VARIABLE
from dagtest.services import all_services
from dagtest.setup.hook import commands_to_install_hook, has_hook
from dagtest.setup.requirements import PROVIDER_PREFIX, installed_providers
from dagtest.setup.schemas import setting_line, unused_schemas
from dagtest.setup.trial import trial_problem
from dagtest.sql import googlesql

MARKS = {"good": ("✓", "passed"), "absent": ("-", "gap"), "broken": ("✗", "error")}
EXTRAS = {
    "avro": "Avro files in BigQuery's loads and exports",
    "bigquery": "BigQuery's SQL analyser and fake",
    "databases": "fake MySQL, Postgres and Redshift",
    "parquet": "test data in Parquet files",
    "sftp": "the fake SFTP server",
}
_MAX_NAMED = 12


class Fact(Struct):
    state: Literal["good", "absent", "broken"]
    name: str
    text: str
    remedy: str = ""


def examine(start: Path, named: bool) -> dict[str, list[Fact]]:
    return {
        "Installation": list(_installation()),
        "Repository": list(_repository(start, named)),
        "Fakes": list(_fakes()),
        "Extras": list(_extras()),
        "Protections": list(_protections()),
    }


def fact_spans(sections: dict[str, list[Fact]]) -> Iterator[Span]:
    width = 2 + max(len(fact.name) for facts in sections.values() for fact in facts)
    for number, (title, facts) in enumerate(sections.items()):
        if number:
            yield from line()
        yield from line((title, "title"))
        for fact in facts:
            yield from line("  ", MARKS[fact.state], f" {fact.name:<{width}}", fact.text)
            if fact.remedy:
                yield from line(" " * (width + 4), ("fix: ", "help"), fact.remedy)


def _installation() -> Iterator[Fact]:
    yield Fact("good", "dagtest", metadata.version("dagtest"))
    yield Fact("good", "Python", f"{platform.python_version()} at {sys.executable}")
    try:
        airflow_version()
    except UsageError as error:
        yield Fact("broken", "Airflow", str(error))
    else:
        yield Fact("good", "Airflow", installed_airflow() or "")
        names = [name.removeprefix(PROVIDER_PREFIX) for name in installed_providers()]
        yield Fact("good" if names else "absent", "providers", listing(names, _MAX_NAMED) or "none")
        if problem := trial_problem():
            yield Fact("broken", "trial run", problem)
        else:
            yield Fact("good", "trial run", "passed; the libraries have every name that dagtest patches or reads")


def _repository(start: Path, named: bool) -> Iterator[Fact]:
    try:
        yield from _contents(load_settings(start, named))
    except UsageError as error:
        yield Fact("broken", "settings", str(error))


def _contents(settings: Settings) -> Iterator[Fact]:
    yield Fact("good", "root", settings.root)
    if file := settings_file(Path(settings.root)):
        yield Fact("good", "settings", f"{file.path.name}, preset {settings.preset}")
        yield from _missing_folders(file)
    else:
        yield Fact("absent", "settings", f"none, preset {settings.preset}; bare pytest checks nothing", "dagtest init")
    yield _dag_files(settings)
    yield Fact("good", "import roots", listing(settings.import_roots, _MAX_NAMED))
    if settings.airflow:
        options = [f"{option}={value}" for option, value in settings.airflow.items()]
        yield Fact("good", "options", listing(options, 2))
    for env in settings.environments:
        name = f"{env.name} (production)" if env.production else env.name
        variables, connections = (len(set(map(str.upper, keys))) for keys in (env.variables, env.connections))
        yield Fact("good", "environment", f"{name}: {count(variables, 'Variable')}, {count(connections, 'Connection')}")
    yield from _schemas(settings)
    yield from _test_data(settings)
    if find_spec("duckdb"):
        yield _postgres_engine(settings)
    yield _commit_hook(Path(settings.root))


def _missing_folders(file: SettingsFile) -> Iterator[Fact]:
    """These may be absent on purpose, so no command refuses them."""
    for key in ("plugins-folder", "import-roots", "fixtures"):
        stated = file.table.get(key, [])
        for folder in stated if isinstance(stated, list) else [stated]:
            if not (path := file.path.parent / folder).is_dir():
                yield Fact("absent", key, f"{folder} does not exist", similar_path(path) or "")


def _dag_files(settings: Settings) -> Fact:
    found = discover(settings, 2 if (installed_airflow() or "").startswith("2.") else 3).candidates
    text = f"{count(len(found), 'file')} that Airflow would parse in {listing(settings.dag_folders)}"
    return Fact("good", "DAG files", text) if found else Fact("broken", "DAG files", text, "set dag-folders")


def _schemas(settings: Settings) -> Iterator[Fact]:
    if settings.schemas:
        yield Fact("good", "schemas", listing(settings.schemas, _MAX_NAMED))
    if unused := unused_schemas(settings):
        remedy = f"add to the settings: {setting_line([*settings.schemas, *unused])}"
        yield Fact("absent", "schemas", f"SQL is not checked against those in {listing(unused)}", remedy)


def _test_data(settings: Settings) -> Iterator[Fact]:
    if data := [path for path in settings.path(settings.fixtures).rglob("*") if path.is_file()]:
        yield Fact("good", "test data", f"{count(len(data), 'file')} in {settings.fixtures}")
    else:
        yield Fact("absent", "test data", "none; a task that reads a table is not run", "dagtest init --fixtures")
    for path, remedy in strays(settings):
        yield Fact("absent", "test data", f"nothing reads {os.path.relpath(path, settings.root)}", remedy)


def _postgres_engine(settings: Settings) -> Fact:
    """It is started as a run would start it, since an installed server may not work."""
    from dagtest.fakes import Fakes
    from dagtest.fakes.databases.real.postgres import RealPostgres
    from dagtest.fakes.databases.real.programs import find_postgres, postgres_install_line

    with closing(Fakes(None, settings.real_databases)) as fakes:
        try:
            database = fakes.postgres
        except (UsageError, OSError) as error:
            return Fact("broken", "Postgres", str(error), "install Postgres, or take it out of real-databases")
    if isinstance(database, RealPostgres):
        return Fact("good", "Postgres", f"a real server, version {database.version}, from {find_postgres()}")
    if database.note:
        return Fact("absent", "Postgres", database.note, "mend the Postgres installation")
    if settings.real_databases is not None:
        return Fact("good", "Postgres", "the built-in engine, as real-databases does not list postgres")
    return Fact("absent", "Postgres", "the built-in engine, which has no routines or triggers", postgres_install_line())


def _commit_hook(root: Path) -> Fact:
    if not has_hook(root):
        return Fact("absent", "commit hook", "not configured", "dagtest init")
    if commands := commands_to_install_hook(root):
        return Fact("absent", "commit hook", "configured, but git does not run it", " && ".join(commands))
    return Fact("good", "commit hook", "configured and installed")


def _fakes() -> Iterator[Fact]:
    try:
        for service in all_services():
            if absent := [module for module in service.needs if not find_spec(module)]:
                remedy = f"install dagtest[{service.extra}]" if service.extra else ""
                yield Fact("absent", service.name, f"{service.title} needs {listing(absent)}", remedy)
            else:
                yield Fact("good", service.name, service.title)
    except UsageError as error:
        yield Fact("broken", "entry point", str(error))


def _extras() -> Iterator[Fact]:
    requirements = [Requirement(text) for text in metadata.requires("dagtest") or ()]
    for extra, purpose in EXTRAS.items():
        wanted = [each for each in requirements if each.marker and each.marker.evaluate({"extra": extra})]
        if missing := [f"{each.name}{each.specifier}" for each in wanted if not _installed(each)]:
            yield Fact("absent", extra, f"not installed: {purpose}", f"pip install {shlex.join(missing)}")
        elif extra == "bigquery" and googlesql.available() and not googlesql.prepared():
            yield Fact("good", extra, f"{purpose}; compiled on first use, into {user_cache_dir()}")
        else:
            yield Fact("good", extra, purpose)


def _installed(requirement: Requirement) -> bool:
    found = metadata.distributions(name=requirement.name)
    return any(requirement.specifier.contains(each.version, prereleases=True) for each in found)


def _protections() -> Iterator[Fact]:
    for name, active, effect in protections().describe():
        yield Fact("good", name, effect) if active else Fact("absent", name, f"off here ({effect})")
    if disabled := os.environ.get(DISABLE_VARIABLE):
        yield Fact("absent", "turned off", disabled, f"unset {DISABLE_VARIABLE}")
