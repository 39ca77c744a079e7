"""The store of results."""

import os
import sqlite3

import msgspec
import pytest
from support.repos import write

from dagtest.repo.settings import load_settings
from dagtest.workers import cache as cache_module
from dagtest.workers.cache import Cache
from dagtest.workers.inputs import TODAY, States
from dagtest.workers.protocol import Done


@pytest.fixture
def new_cache(tmp_path, empty_cache):
    write(tmp_path, {"dags/a.py": ""})
    return lambda: Cache(load_settings(tmp_path), stored=True)


def store(cache, key, inputs=None, text="result"):
    cache.put(key, Done(msgspec.Raw(msgspec.msgpack.encode(text)), inputs or {}))
    cache.save()


def test_a_result_that_depends_on_the_date_expires(new_cache, time_machine):
    cache = new_cache()
    time_machine.move_to("2030-01-01 12:00Z")
    store(cache, "key", {TODAY: States("")[TODAY]})
    assert cache.get("key", States(""))
    time_machine.move_to("2030-01-02 12:00Z")
    assert not cache.get("key", States(""))


def test_a_corrupt_file_or_entry_is_a_miss(new_cache, empty_cache):
    store(cache := new_cache(), "key")
    cache.close()
    with sqlite3.connect(empty_cache / "results.sqlite") as database:
        database.execute("UPDATE results SET entry = substr(entry, 2)")
    assert new_cache().get("key", States("")) is None
    (empty_cache / "results.sqlite").write_bytes(b"rubbish" * 999)
    store(cache := new_cache(), "key")
    assert cache.get("key", States(""))


def test_the_oldest_results_go_when_the_cache_is_full(new_cache, monkeypatch):
    monkeypatch.setattr(cache_module, "MAX_BYTES", 200)
    cache = new_cache()
    for number in range(20):
        store(cache, f"key {number}")
    assert cache.get("key 19", States(""))
    assert not cache.get("key 0", States(""))


def test_a_result_that_the_machine_may_have_caused_is_not_kept(new_cache):
    store(cache := new_cache(), "key", text="OSError: [Errno 28] No space left on device")
    assert not cache.get("key", States(""))


@pytest.mark.parametrize("name", ["file:data/link", "tree:data"])
def test_modes_and_links_are_part_of_a_state(tmp_path, name):
    write(tmp_path, {"data/.keep": "", "one": "same", "two": "same"})
    link = tmp_path / "data" / "link"
    (tmp_path / "data" / "circle").symlink_to(".")
    states = [States(str(tmp_path))[name]]
    for target in ("../nowhere", "../one", "../two"):
        link.unlink(missing_ok=True)
        link.symlink_to(target)
        states.append(States(str(tmp_path))[name])
    for change in (lambda: link.chmod(0o755), lambda: link.write_text("other")):
        change()
        states.append(States(str(tmp_path))[name])
    assert len(set(states)) == len(states)


def test_only_a_reinstallation_with_other_code_changes_the_keys(new_cache, tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    keys = []
    for number, record in enumerate(("acme.py,sha256=1", "acme.py,sha256=1", "acme.py,sha256=2")):
        write(tmp_path, {"site-packages/acme-1.dist-info/RECORD": record})
        os.utime(tmp_path / "site-packages/acme-1.dist-info/RECORD", (number, number))
        keys.append(new_cache().key("job"))
    assert keys[0] == keys[1] != keys[2]
