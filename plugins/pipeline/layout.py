"""Where pipeline files lie, and what they are called."""

import inspect
import re
import traceback
from dataclasses import dataclass
from pathlib import Path
from zipfile import ZipFile

from pipeline.errors import LayoutError

SUFFIX = ".dag.py"
PATTERN = f"dags/<team>/<domain>/<name>{SUFFIX}"


@dataclass(frozen=True)
class PipelineFile:
    path: Path
    team: str
    domain: str
    name: str

    @property
    def dag_id(self) -> str:
        return f"{self.team}_{self.domain}_{self.name}"


def might_contain_dag_callable(file_path: str, zip_file: ZipFile | None = None) -> bool:
    """For `[core] might_contain_dag_callable`. Airflow's own skips a file that lacks the word "airflow" or "dag"."""
    return str(file_path).endswith(SUFFIX)


def calling_file() -> Path:
    """The nearest pipeline file on the stack, so that a helper may call `make_pipeline` on its behalf."""
    callers = [Path(frame.f_code.co_filename) for frame, _ in traceback.walk_stack(inspect.currentframe())]
    for path in callers:
        if path.name.endswith(SUFFIX):
            return path.absolute()
    caller = next(path for path in callers if path.parent != Path(__file__).parent)
    raise LayoutError(f"{caller.name} is never deployed: a pipeline's file name must end in {SUFFIX}")


def parse_path(path: Path, dags_folder: Path) -> PipelineFile:
    domain, team, top = path.parent, path.parent.parent, path.parent.parent.parent
    if top.name != "dags" and top.resolve() != dags_folder.resolve():
        raise LayoutError(f"{path.name} must lie in a team's domain folder, as {PATTERN}")
    names = {"team folder": team.name, "domain folder": domain.name, "file name": path.name.removesuffix(SUFFIX)}
    for part, name in names.items():
        if not re.fullmatch(r"[\w.-]+", name):
            raise LayoutError(f"the {part} {name!r} is part of the DAG id, so it may hold only letters, digits and _.-")
    return PipelineFile(path, *names.values())
