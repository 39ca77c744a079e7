import os
import re

import pytest

from dagtest.repo.cachedir import CACHE_VARIABLE, user_cache_dir


@pytest.fixture
def empty_cache(tmp_path_factory, monkeypatch):
    """No results, but the compiled analyser and bytecode of the user's cache, which take long to make."""
    shared, folder = user_cache_dir(), tmp_path_factory.mktemp("cache")
    monkeypatch.setattr("dagtest.workers.cache.user_cache_dir", lambda: folder)
    monkeypatch.setenv(CACHE_VARIABLE, os.fspath(shared))
    return folder


def pytest_make_parametrize_id(val):
    """Each xdist worker opens its own listeners, and all must collect the same ids."""
    if isinstance(val, str) and "127.0.0.1" in val:
        return re.sub(r"\b\d{5}\b", "PORT", val).encode("unicode_escape").decode()
    return None
