"""Builds a task's pod or Docker container as its provider would, and finds what would be refused."""

import copy
from collections.abc import Iterator
from typing import Any, NamedTuple

from dagtest.airflow.mapping import base_named
from dagtest.airflow.pod_rules import ContainerFault, image_faults, pod_faults
from dagtest.airflow.private import Private
from dagtest.model.errors import MissingTargetError
from dagtest.model.sql import MADE_UP

_SET_NAME = Private("_set_name", "airflow.providers.cncf.kubernetes.operators.pod:KubernetesPodOperator")

# The `execute` of other subclasses builds a Job or a Spark application, or fills in the pod first.
_PLAIN_POD_MODULES = (".operators.pod", ".decorators.kubernetes", ".decorators.kubernetes_cmd", ".operators.eks")


class Container(NamedTuple):
    faults: list[ContainerFault]
    command: list[Any]
    """The program and its arguments, as far as the task gives them."""
    error: Exception | None = None
    """What the provider raised while it built the container."""


def build_container(operator: Any) -> Container | None:
    """Check a rendered operator, which stays as it is. Give None for one that starts no container that we can build."""
    try:
        if base_named(operator, "DockerOperator"):
            return _docker(operator)
        if base_named(operator, "KubernetesPodOperator") and _starts_plain_pod(operator):
            return _pod(operator)
    except MissingTargetError:
        raise
    except Exception as error:
        return Container([], [], error)
    return None


def _starts_plain_pod(operator: Any) -> bool:
    owners = (kind for kind in type(operator).__mro__ if "execute" in vars(kind))
    stock = next(kind for kind in owners if kind.__module__.startswith(("airflow.", "cosmos.")))
    return stock.__module__.endswith(_PLAIN_POD_MODULES) or stock.__name__ == "GKEStartPodOperator"


class _NoCluster:
    """Answers in place of KubernetesHook, which would load a kubeconfig."""

    is_in_cluster = False

    def __getattr__(self, name: str) -> Any:
        if not name.startswith("get_"):
            raise AttributeError(name)
        return lambda: "default" if name == "get_namespace" else None


def _pod(original: Any) -> Container:
    from airflow.providers.cncf.kubernetes.pod_generator import PodGenerator

    operator = copy.copy(original)
    fields = vars(operator)
    for name in operator.template_fields:
        value = fields.get(name)
        if name != "image" and isinstance(value, str) and value == MADE_UP:
            # It stands for an XCom or a Variable of any shape.
            fields[name] = [] if name in ("env_from", "configmaps", "volumes", "volume_mounts") else None
        elif isinstance(value, list):
            fields[name] = list(value)
    fields["base_container_name"] = operator.base_container_name or "base"
    fields["hook"] = _NoCluster()
    fields["name"] = _SET_NAME.of(operator)(operator.name)
    if isinstance(operator.env_vars, dict):
        # Some versions of the client refuse these with a message that names no variable.
        variables = [{"name": name, "value": value} for name, value in operator.env_vars.items()]
        container = {"image": MADE_UP, "env": variables}
        if faults := list(pod_faults({"spec": {"containers": [container]}})):
            return Container(faults, [])
    pod = PodGenerator.serialize_pod(operator.build_pod_request_obj())
    if original.pod_template_file == MADE_UP or original.pod_template_dict == MADE_UP:
        return Container([], [])
    unknown = {name for name in original.template_fields if vars(original).get(name) == MADE_UP}
    first = pod["spec"]["containers"][0]
    faults = [fault for fault in pod_faults(pod) if fault.field != "volume_mounts" or "volumes" not in unknown]
    return Container(faults, [*_listed(first.get("command")), *_listed(first.get("args"))])


def _docker(operator: Any) -> Container:
    from docker.types import ContainerConfig, HostConfig

    # The client checks these before it sends them to the daemon.
    version = "1.44"
    entrypoint, command = map(operator.format_command, (operator.entrypoint, operator.command))
    environment = operator.environment if isinstance(operator.environment, dict) else {}
    config = ContainerConfig(version, operator.image, command, entrypoint=entrypoint, environment=environment)
    limits = {name: getattr(operator, name) for name in ("mem_limit", "shm_size")}
    HostConfig(version, **{name: value for name, value in limits.items() if value and value != MADE_UP})
    words = [*_listed(config["Entrypoint"]), *_listed(config["Cmd"])]
    return Container([*image_faults(operator.image), *_non_text(words)], words)


def _non_text(words: list[Any]) -> Iterator[ContainerFault]:
    for word in words:
        if not isinstance(word, str | None):
            yield ContainerFault("command", f"command holds {word!r}, and Docker takes only text", word)


def _listed(words: Any) -> list[Any]:
    return words if isinstance(words, list) else []
