"""Google credentials that need no key, and clients that stay off gRPC."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dagtest.fakes.seams.switch import patches
from dagtest.sandbox.guard import unguarded

if TYPE_CHECKING:
    from dagtest.fakes.hub import Fakes


def _credentials(fakes: Fakes, key: Any = None) -> Any:
    from dagtest.fakes.google.credentials import service_account

    known = key if isinstance(key, Mapping) else {}
    return service_account(known.get("project_id") or fakes.project, known.get("client_email"))


def _read_key(path: str) -> Any:
    """A key file that can be read gives the project and the account. Its key is never used."""
    try:
        with unguarded():
            return json.loads(Path(path).read_bytes())
    except (OSError, ValueError):
        return None


# `default` tries the private function first, which also covers a `from google.auth import default` made earlier.
@patches.wraps("google.auth:default", "google.auth._default:_get_explicit_environ_credentials")
def _default(fakes: Fakes, *_: Any) -> tuple[Any, str]:
    return _credentials(fakes), fakes.project


@patches.wraps("google.oauth2.service_account:Credentials.from_service_account_file")
def _from_file(fakes: Fakes, _original: Any, _class: Any, args: Any, kwargs: Any) -> Any:
    return _credentials(fakes, _read_key(args[0] if args else kwargs["filename"]))


@patches.wraps("google.oauth2.service_account:Credentials.from_service_account_info")
def _from_info(fakes: Fakes, _original: Any, _class: Any, args: Any, kwargs: Any) -> Any:
    return _credentials(fakes, args[0] if args else kwargs["info"])


@patches.wraps("google.auth:load_credentials_from_file", "google.auth:load_credentials_from_dict")
def _load(fakes: Fakes, *_: Any) -> tuple[Any, str]:
    return _credentials(fakes), fakes.project


@patches.wraps("google.cloud.bigquery.client:Client._ensure_bqstorage_client")
def _no_storage_api(*_: Any) -> None:
    """Without a Storage API client, results are read over REST."""
