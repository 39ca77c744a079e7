"""What a CI job must install to match this environment."""

import ast
import json
import re
import shlex
from collections.abc import Collection, Iterator, Sequence
from importlib import metadata
from pathlib import Path
from urllib.parse import unquote, urlsplit

from dagtest.repo.installation import installed_airflow
from dagtest.repo.text import read_text

REQUIREMENT_FILES = ("requirements.txt", "requirements-dev.txt", "requirements-test.txt")
PROVIDER_PREFIX = "apache-airflow-providers-"
SOURCE_VARIABLE = "DAGTEST_SOURCE"


def installed_providers() -> dict[str, str]:
    """Versions by distribution name."""
    versions = {found.name.replace("_", "-"): found.version for found in metadata.distributions() if found.name}
    return {name: version for name, version in sorted(versions.items()) if name.startswith(PROVIDER_PREFIX)}


def pip_arguments(root: Path, code_folders: Sequence[Path], connection_types: Collection[str] = ()) -> list[str]:
    """Shell words: the repository's own requirements, and pins for what they leave to the platform."""
    files = [name for name in REQUIREMENT_FILES if (root / name).is_file()]
    listed = "\n".join(read_text(root / name) for name in files).lower().replace("_", "-")
    code = b"".join(path.read_bytes() for folder in code_folders for path in folder.rglob("*.py") if path.is_file())
    pins = {"apache-airflow": installed_airflow()} | {
        name: version for name, version in installed_providers().items() if _is_used(name, code, connection_types)
    }
    words = [f"-r {name}" for name in files]
    words += [f"{name}=={version}" for name, version in pins.items() if version and not _lists(listed, name)]
    if not _lists(listed, "dagtest"):
        source = dagtest_source(metadata.distribution("dagtest").read_text("direct_url.json"), root)
        unknown = f'"dagtest[all] @ ${{{SOURCE_VARIABLE}:?set this repository variable to a URL of dagtest}}"'
        words.append(shlex.quote(source) if source else unknown)
    return words


def _is_used(provider: str, code: bytes, connection_types: Collection[str]) -> bool:
    """A provider may be needed without being imported: for `@task.docker`, or for a connection's hook."""
    signs = [f"airflow.providers.{provider.removeprefix(PROVIDER_PREFIX).replace('-', '.')}"]
    for offer in _offers(provider):
        if kind := offer.get("connection-type"):
            if kind in connection_types:
                return True
            signs += [f"{quote}{kind}_default{quote}" for quote in "'\""]
        elif "decorator" in offer.get("class-name", "") and "name" in offer:
            signs.append(f"task.{offer['name']}")
    return any(re.search(rf"{re.escape(sign)}(?!\w)".encode(), code) for sign in signs)


def _offers(provider: str) -> Iterator[dict[str, str]]:
    """The records in a provider's description of itself. They are read as text, since calling it imports Airflow."""
    distribution = metadata.distribution(provider)
    for entry in distribution.entry_points.select(group="apache_airflow_provider"):
        module = Path(str(distribution.locate_file(entry.module.replace(".", "/"))))
        for file in filter(Path.is_file, (module.with_suffix(".py"), module / "__init__.py")):
            for node in ast.walk(ast.parse(file.read_bytes())):
                pairs = zip(node.keys, node.values, strict=True) if isinstance(node, ast.Dict) else ()
                yield {
                    str(key.value): str(value.value)
                    for key, value in pairs
                    if isinstance(key, ast.Constant) and isinstance(value, ast.Constant)
                }


def dagtest_source(direct_url: str | None, root: Path) -> str | None:
    """The requirement that gives another machine this dagtest. Never its bare name: on PyPI, that is not ours."""
    record = json.loads(direct_url or "{}")
    url = urlsplit(record.get("url", ""))
    if url.scheme in ("", "file"):
        path = Path(unquote(url.path))
        inside = url.path and "vcs_info" not in record and path.is_relative_to(root) and path.exists()
        return f"./{path.relative_to(root).as_posix()}[all]" if inside else None
    # A token must not reach a committed file. Over ssh, the user name is part of the address.
    host = url.netloc if url.scheme == "ssh" and not url.password else url.netloc.rpartition("@")[2]
    address = f"{url.scheme}://{host}{url.path}"
    if vcs := record.get("vcs_info"):
        address = f"{vcs['vcs']}+{address}@{vcs['commit_id']}"
    fragment = f"#subdirectory={record['subdirectory']}" if "subdirectory" in record else ""
    return f"dagtest[all] @ {address}{fragment}"


def _lists(requirements: str, name: str) -> bool:
    return bool(re.search(rf"(^\s*|^[^#\n]*#egg=){name}(?![\w.-])", requirements, re.MULTILINE))
