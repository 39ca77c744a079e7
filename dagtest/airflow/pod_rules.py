"""What Kubernetes requires of a pod. The pod is the JSON that the client would send."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from dagtest.model.sql import MADE_UP

_HOST = r"(?:[\w-]+(?:\.[\w-]+)+(?::\d+)?|[\w-]+:\d+)/"
_COMPONENT = r"[a-z0-9]+(?:(?:\.|__?|-+)[a-z0-9]+)*"
_IMAGE = re.compile(rf"(?:{_HOST})?{_COMPONENT}(?:/{_COMPONENT})*(?::\w[\w.-]{{0,127}})?(?:@\w+:[0-9a-fA-F]{{32,}})?")
_LABEL = re.compile(r"(?:[A-Za-z0-9](?:[A-Za-z0-9._-]{0,61}[A-Za-z0-9])?)?")
_NAMESPACE = re.compile(r"[a-z0-9](?:[a-z0-9-]{0,61}[a-z0-9])?")
_OBJECT_NAME = re.compile(r"[a-z0-9](?:[a-z0-9.-]{0,251}[a-z0-9])?")
_KEY = re.compile(r"[A-Za-z0-9._-]+")
_ENV_NAME = re.compile(r"[ -<>-~]+")
_QUANTITY = re.compile(r"\+?(?:\d+\.?\d*|\.\d+)(?:[KMGTPE]i|[numkMGTPE]|[eE][+-]?\d+)?")
_PULL_POLICIES = re.compile("Always|IfNotPresent|Never")
_OBJECT_NAME_RULE = "lower-case letters, digits, dots and hyphens"


class ContainerFault(NamedTuple):
    field: str
    """The operator's argument."""
    reason: str
    value: object
    """What is wrong in it."""


def pod_faults(pod: dict[str, Any]) -> Iterator[ContainerFault]:
    metadata, spec = pod.get("metadata", {}), pod["spec"]
    if namespace := metadata.get("namespace"):
        yield from _unless(_NAMESPACE, "namespace", namespace, "a namespace", "lower-case letters, digits and hyphens")
    for value in metadata.get("labels", {}).values():
        rule = "up to 63 letters, digits and ._-, with a letter or digit at each end"
        yield from _unless(_LABEL, "labels", "" if value is None else value, "a label's value", rule)
    volumes = {volume.get("name") for volume in spec.get("volumes", ())}
    for container in (*spec.get("initContainers", ()), *spec["containers"]):
        yield from image_faults(container.get("image"))
        if policy := container.get("imagePullPolicy"):
            yield from _unless(
                _PULL_POLICIES, "image_pull_policy", policy, "a pull policy", "Always, IfNotPresent or Never"
            )
        yield from _word_faults("cmds", container.get("command", []))
        yield from _word_faults("arguments", container.get("args", []))
        yield from _env_faults(container.get("env", ()))
        yield from _resource_faults(container.get("resources") or {})
        for name in (mount.get("name") for mount in container.get("volumeMounts", ())):
            if name not in volumes and MADE_UP not in f"{name} {volumes}":
                yield ContainerFault("volume_mounts", f"the pod mounts {name!r}, and has no volume of that name", name)


def image_faults(image: object) -> Iterator[ContainerFault]:
    if not image:
        yield ContainerFault("image", "the container has no image", image)
    else:
        yield from _unless(_IMAGE, "image", image, "an image", "[registry/]name[:tag], with the name in lower case")


def _unless(legal: re.Pattern[str], field: str, value: object, what: str, rule: str) -> Iterator[ContainerFault]:
    if not isinstance(value, str) or (MADE_UP not in value and not legal.fullmatch(value)):
        yield ContainerFault(field, f"{value!r} in {field} is not legal as {what}, which takes {rule}", value)


def _word_faults(field: str, words: object) -> Iterator[ContainerFault]:
    if not isinstance(words, list | tuple):
        yield ContainerFault(field, f"{field} is {words!r}, and must be a list", words)
        return
    for word in words:
        # The API server reads null as an empty text.
        if not isinstance(word, str | None):
            yield ContainerFault(field, f"{field} holds {_shown(word)}, and Kubernetes takes only text", word)


def _env_faults(variables: Any) -> Iterator[ContainerFault]:
    for variable in variables:
        if not isinstance(variable, dict):
            if variable != MADE_UP:
                yield ContainerFault("env_vars", f"env_vars holds {variable!r} in place of a V1EnvVar", variable)
            continue
        name, value = variable.get("name"), variable.get("value")
        yield from _unless(_ENV_NAME, "env_vars", name, "a variable's name", "printable ASCII other than =")
        if not isinstance(value, str | None):
            reason = f"env_vars gives {name} {_shown(value)}, and Kubernetes takes only text"
            yield ContainerFault("env_vars", reason, value)
        if secret := (variable.get("valueFrom") or {}).get("secretKeyRef"):
            yield from _unless(_OBJECT_NAME, "secrets", secret.get("name"), "a secret's name", _OBJECT_NAME_RULE)
            yield from _unless(_KEY, "secrets", secret.get("key"), "a secret's key", "letters, digits and ._-")


def _resource_faults(resources: dict[str, Any]) -> Iterator[ContainerFault]:
    field = "container_resources"
    requests, limits = (part if isinstance(part := resources.get(key), dict) else {} for key in ("requests", "limits"))
    for amount in (*requests.values(), *limits.values()):
        if isinstance(amount, str):
            yield from _unless(_QUANTITY, field, amount.strip(), "a quantity", "forms such as 500m, 2 and 4Gi")
    for name in sorted(requests.keys() & limits.keys()):
        request, limit = _quantity(requests[name]), _quantity(limits[name])
        if request is not None and limit is not None and request > limit:
            reason = f"the pod requests {requests[name]} of {name}, which is above its limit of {limits[name]}"
            yield ContainerFault(field, reason, requests[name])


def _quantity(amount: object) -> Decimal | None:
    from kubernetes.utils import parse_quantity

    return parse_quantity(str(amount)) if _QUANTITY.fullmatch(str(amount)) else None


def _shown(value: object) -> str:
    return f"the {type(value).__name__} {value!r}"
