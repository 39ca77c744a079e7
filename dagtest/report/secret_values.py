"""Which of a repository's Variables, connection fields and environment variables are secrets."""

import json
import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any, Literal
from urllib.parse import unquote

Secrecy = Literal["certain", "likely", "public"]

URI_PASSWORD = r"(://[^\s/:@'\"]{0,256}:)([^\s/'\"]{1,1024})(?=@)"
_MIN_LENGTH = 5
"""Airflow's default for `[logging] min_length_masked_secret`: shorter values would hide ordinary text."""
_STOCK_WORDS = {"airflow", "false", "default", "admin", "postgres", "mysql", "password", "secret", "token"}

# Airflow's own list, with the short forms and the names that webhooks and DSNs go by.
_PASSWORD = r"passphrase|passwd|password|(?<![a-z])(?:pass|pwd|pw)(?![a-z])"
_SECRET = (
    r"(?:access|api|fernet|private|secret|service)_?key|access_key_id|auth_header|authorization|bearer"
    r"|connection_string|credentials?|(?<![a-z])dsn|keyfile_dict|secret|token|webhook(?:_url)?"
)
_CERTAIN_NAME = rf"{_PASSWORD}|(?:{_SECRET})s?_?\d*$"
_LIKELY_NAME = rf"{_SECRET}|prox(?:y|ies)|service_account|(?<![a-z])(?:key|auth|salt|pat|sas)$"
_PUBLIC_NAME = (
    r"(?<![a-z])(?:bucket|column|conn_id|database|dataset|dbname|email|engine|field|file|host|login|name|path|port"
    r"|project|project_id|region|schema|table|type|universe_domain|user|username"
    r"|(?:blob|bucket|cache|dist|file|foreign|gcs|join|object|partition|primary|s3|sort|unique|xcom)_key)s?$"
)
"""These tell where a secret is kept, or lie beside it in a key file, and also occur in table names and SQL."""
_ORDINARY_WORDS = r"/?[A-Za-z][a-z]{0,14}(?:[-_./ ][A-Za-z][a-z]{0,14})*|[A-Z]{1,15}(?:_[A-Z]{1,15})*"


def find_secrets(value: Any, secrecy: Secrecy = "public") -> Iterator[str]:
    """Search dicts, lists, JSON text and URIs. What is only likely a secret is none if it reads as ordinary words."""
    if isinstance(value, dict):
        for name, item in value.items():
            yield from find_secrets(item, _secrecy(str(name), secrecy))
    elif isinstance(value, list | tuple):
        for item in value:
            yield from find_secrets(item, secrecy)
    elif isinstance(value, str):
        text = value.strip()
        if text.startswith(("{", "[")):
            with suppress(ValueError, RecursionError):
                yield from find_secrets(json.loads(text), secrecy)
                return
        if _is_secret(text, secrecy):
            yield text
        passwords = (unquote(match[2]) for match in re.finditer(URI_PASSWORD, text))
        yield from (password for password in passwords if _is_secret(password, "certain"))
    elif type(value) is int and secrecy == "certain":
        yield from find_secrets(str(value), secrecy)


def _secrecy(name: str, of_parent: Secrecy) -> Secrecy:
    words = re.sub(r"[-. ]|(?<=[a-z])(?=[A-Z])", "_", name).lower()
    if re.search(_PUBLIC_NAME, words):
        return "public"
    if re.search(_CERTAIN_NAME, words):
        return "certain"
    return "likely" if of_parent != "public" or re.search(_LIKELY_NAME, words) else "public"


def _is_secret(text: str, secrecy: Secrecy) -> bool:
    if secrecy == "public" or len(text) < _MIN_LENGTH or text.lower() in _STOCK_WORDS:
        return False
    return secrecy == "certain" or not re.fullmatch(_ORDINARY_WORDS, text)
