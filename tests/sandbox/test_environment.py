from urllib.request import getproxies_environment

from dagtest.sandbox import Sandbox


def test_urllib_never_has_to_ask_the_system_for_its_proxies(tmp_path_factory, monkeypatch):
    """On macOS it does so whenever the environment says nothing of proxies, which crashes a forked process."""
    monkeypatch.setenv("https_proxy", "http://127.0.0.1:1")
    with Sandbox(tmp_path_factory.mktemp("scratch"), tmp_path_factory.mktemp("root")).entered({}):
        assert getproxies_environment() == {"no": "*"}
