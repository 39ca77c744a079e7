"""Where the user's real credentials lie."""

import os
import pwd
from collections.abc import Iterator, Mapping
from contextlib import suppress
from pathlib import Path

_IN_HOME = (
    ".aws", ".azure", ".boto", ".config/gcloud", ".config/gh", ".config/pandas_gbq", ".config/pydata",
    ".config/rclone", ".databrickscfg", ".dbt", ".docker", ".git-credentials", ".gnupg", ".gsutil", ".kube",
    ".my.cnf", ".mylogin.cnf", ".netrc", ".oci", ".pg_service.conf", ".pgpass", ".pypirc", ".s3cfg", ".snowflake",
    ".snowsql", ".ssh", ".vault-token",
)  # fmt: skip
_NAMED_BY = (
    "AIRFLOW_CONFIG", "AWS_CONFIG_FILE", "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE", "AWS_SHARED_CREDENTIALS_FILE",
    "AWS_WEB_IDENTITY_TOKEN_FILE", "AZURE_CONFIG_DIR", "AZURE_FEDERATED_TOKEN_FILE", "BOTO_CONFIG",
    "CLOUDSDK_AUTH_CREDENTIAL_FILE_OVERRIDE", "CLOUDSDK_CONFIG", "DOCKER_CONFIG", "GOOGLE_APPLICATION_CREDENTIALS",
    "GOOGLE_GHA_CREDS_PATH", "KUBECONFIG", "NETRC", "PGPASSFILE", "PGSERVICEFILE",
)  # fmt: skip
_MOUNTED = ("/run/secrets", "/var/run/secrets")
# AIRFLOW_HOME often holds the repository or lies in it, and then stays readable apart from these.
_IN_AIRFLOW_HOME = (
    "airflow.cfg", "airflow.db", "simple_auth_manager_passwords.json.generated", "standalone_admin_password.txt",
)  # fmt: skip


def credential_paths(environ: Mapping[str, str], root: Path) -> set[Path]:
    """The files and folders that exist, with symbolic links resolved. A variable may also name /dev/null."""
    readable = (path for path in _candidates(environ, root) if os.access(path, os.F_OK))
    return {path.resolve() for path in readable if path.is_file() or path.is_dir()}


def _candidates(environ: Mapping[str, str], root: Path) -> Iterator[Path]:
    homes = [environ["HOME"]] if environ.get("HOME") else []
    with suppress(KeyError):
        homes.append(pwd.getpwuid(os.getuid()).pw_dir)
    airflow_homes = [Path(home, "airflow") for home in homes]
    if environ.get("AIRFLOW_HOME"):
        airflow_homes.append(Path(environ["AIRFLOW_HOME"]).expanduser())
    yield from (home for home in airflow_homes if not home.resolve().is_relative_to(root))
    yield from (home / name for home in airflow_homes for name in _IN_AIRFLOW_HOME)
    yield from (Path(home, name) for home in homes for name in _IN_HOME)
    yield from (Path(path) for name in _NAMED_BY for path in environ.get(name, "").split(os.pathsep) if path)
    yield from map(Path, _MOUNTED)
