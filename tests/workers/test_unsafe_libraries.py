from dagtest.repo.cachedir import CACHE_VARIABLE
from dagtest.workers.unsafe_libraries import UnsafeLibraries


def test_a_saved_package_is_known_to_later_workers_of_that_repository(tmp_path, monkeypatch):
    monkeypatch.setenv(CACHE_VARIABLE, str(tmp_path))
    first = UnsafeLibraries("/repo")
    first.add("acme.client:Client")
    first.add("google.cloud.acme.types")
    first.save()
    later = UnsafeLibraries("/repo")
    assert [name in later for name in ("acme", "google.cloud.acme", "google.cloud.storage")] == [True, True, False]
    assert "acme" not in UnsafeLibraries("/other")
