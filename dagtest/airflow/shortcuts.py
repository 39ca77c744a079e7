"""Spares Airflow the work that it repeats, or whose result nothing reads. None of this changes an outcome.

tests/extended/test_shortcuts.py compares results with and without them. A new shortcut needs a DAG there that meets it.
"""

import sys
from collections.abc import Callable
from functools import cache
from graphlib import CycleError, TopologicalSorter
from importlib import import_module, reload
from importlib.util import find_spec
from types import ModuleType
from typing import Any

from dagtest.airflow.adapter import Adapter
from dagtest.airflow.patches import Patches
from dagtest.repo.installation import airflow_version
from dagtest.sandbox.patches import LazyPatches

_USER_OF_KUBERNETES = "airflow.providers.cncf.kubernetes.pod_generator"
_providers: LazyPatches[bool] = LazyPatches()
_translations: dict[tuple[object, ...], dict[str, Any]] = {}
_sound_schemas: set[str] = set()


def while_importing(patches: Patches, major: int) -> None:
    _parse_yaml_in_c(patches)
    _read_metadata_once(patches)
    if find_spec("pydantic"):
        _defer_validators(patches)
    if major == 3:
        _defer_libcst(patches)
    else:
        _skip_kubernetes(patches)


def after_importing() -> None:
    """Have Airflow 2 list the entry points while their files are remembered. It keeps the list."""
    if airflow_version() < (3, 0):
        list(import_module("airflow.utils.entry_points").entry_points_with_dist("airflow.plugins"))


def while_loading(patches: Patches, adapter: Adapter) -> None:
    """Airflow hashes all of a DAG's task ids at each edge, and its search for cycles is quadratic in a fan-out."""
    full_hash, maker_of_edges = adapter.dag_class.__hash__, adapter.node_class.__module__

    def hash_of(dag: Any) -> int:
        # Only that module's sets are thrown away at once.
        return hash(dag.dag_id) if sys._getframe(1).f_globals.get("__name__") == maker_of_edges else full_hash(dag)  # type: ignore[call-arg]

    patches.set(adapter.dag_class, "__hash__", hash_of)
    patches.wrap(*adapter.cycle_check, _check_cycle)


def while_serialising(patches: Patches) -> None:
    """Airflow looks up its limit on length anew for each templated field."""
    from airflow.configuration import conf

    patches.set(conf, "getint", cache(conf.getint))


def while_active(patches: Patches) -> None:
    """Each cron timetable describes itself for the web page, and for that reads a file of translations."""
    from cron_descriptor.GetText import GetText
    from jsonschema import Draft202012Validator

    patches.wrap(GetText, "__init__", _share_translations)
    # Each Param checks its schema against JSON Schema's own whenever it is read, which is often.
    patches.wrap(Draft202012Validator, "check_schema", _check_schema_once)
    if airflow_version() < (3, 0):
        patches.wrap(import_module("airflow.utils.log.secrets_masker"), "_is_v1_env_var", _is_pod_variable)
    _providers.install()
    patches.set(_providers, "state", True)


def _parse_yaml_in_c(patches: Patches) -> None:
    """Airflow parses its own YAML in pure Python."""
    import yaml

    if yaml.__with_libyaml__:
        patches.wrap(yaml, "safe_load", lambda _, stream: yaml.load(stream, yaml.CSafeLoader))


def _read_metadata_once(patches: Patches) -> None:
    """Airflow searches every installed distribution for entry points half a dozen times."""
    for library in filter(find_spec, ("importlib.metadata", "importlib_metadata")):
        distribution = import_module(library).PathDistribution
        for name in ("entry_points", "metadata"):
            patches.set(distribution, name, _remembered(getattr(distribution, name).fget))


def _remembered(read: Callable[[Any], object]) -> property:
    by_folder: dict[object, object] = {}

    def get(distribution: Any) -> object:
        if distribution._path not in by_folder:
            by_folder[distribution._path] = read(distribution)
        return by_folder[distribution._path]

    return property(get)


def _defer_validators(patches: Patches) -> None:
    """Pydantic builds a validator for each of Airflow's 200 models, of which a process uses a handful."""
    from pydantic import BaseModel

    patches.set(BaseModel, "model_config", {"defer_build": True})


def _defer_libcst(patches: Patches) -> None:
    """Airflow imports this large parser at once, and uses it only to send a task's source to another interpreter."""

    user = "airflow.utils.decorators" if airflow_version() == (3, 0) else "airflow.sdk.definitions._internal.decorators"

    class StandIn(ModuleType):
        CSTTransformer = object

        def __getattr__(self, name: str) -> Any:
            if name.startswith("__"):
                raise AttributeError(name)
            return getattr(reload(import_module(user)).cst, name)

    if "libcst" not in sys.modules:
        sys.modules["libcst"] = StandIn("libcst")
        patches.callback(sys.modules.pop, "libcst")


def _skip_kubernetes(patches: Patches) -> None:
    """Airflow 2 imports all of Kubernetes' clients for two exception classes, and has its own in case that fails."""
    if _USER_OF_KUBERNETES not in sys.modules:
        sys.modules[_USER_OF_KUBERNETES] = None  # type: ignore[assignment]
        patches.callback(sys.modules.pop, _USER_OF_KUBERNETES)


@_providers.wraps("airflow.providers.amazon.aws.hooks.base_aws:AwsGenericHook._get_caller", optional=True)
def _name_no_caller(*_: object) -> str:
    """For a User-Agent header, the hook reads the source of every frame on the stack."""
    return "Unknown"


@_providers.wraps(
    "airflow.lineage.hook:NoOpCollector.__init__", "airflow.sdk.lineage:NoOpCollector.__init__", optional=True
)
def _collect_no_lineage(*_: object) -> None:
    """The collector that drops everything would first import each provider's assets."""


def _is_pod_variable(is_one: Callable[[object], bool], value: object) -> bool:
    """Airflow 2's masker imports all of Kubernetes' clients to ask."""
    return "kubernetes.client" in sys.modules and is_one(value)


def _check_cycle(check: Callable[[Any], None], dag: Any) -> None:
    try:
        TopologicalSorter({task_id: task.upstream_task_ids for task_id, task in dag.task_dict.items()}).prepare()
    except CycleError:
        check(dag)


def _check_schema_once(check: Callable[..., None], schema: object, *args: object, **options: object) -> None:
    if (key := repr((schema, args, options))) not in _sound_schemas:
        check(schema, *args, **options)
        _sound_schemas.add(key)


def _share_translations(read: Callable[..., None], translator: object, *language: object) -> None:
    if language not in _translations:
        read(translator, *language)
        _translations[language] = vars(translator)
    vars(translator).update(_translations[language])
