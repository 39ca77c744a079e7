from contextlib import ExitStack, closing

import pytest
from support.repos import write

from dagtest.fakes import Fakes
from dagtest.fakes.activity import Stage
from dagtest.fakes.databases.real.programs import find_postgres
from dagtest.model.settings import Settings

ENGINES = ["built-in", pytest.param("real", marks=pytest.mark.skipif(not find_postgres(), reason="needs Postgres"))]


@pytest.fixture(scope="module", params=ENGINES)
def either_hub(request):
    with closing(Fakes(None, ["postgres"] * (request.param == "real"))) as fakes, fakes.connected():
        yield fakes


@pytest.fixture(params=ENGINES)
def engine(request):
    return request.param


@pytest.fixture
def repository(tmp_path):
    """Gives the fakes of a repository with these files, whose folder ddl/ holds its schemas."""
    with ExitStack() as stack:

        def opened(files, engine="built-in", assume=False):
            write(tmp_path, {"ddl/.keep": "", **files})
            fakes = stack.enter_context(closing(Fakes(tmp_path / "fixtures", ["postgres"] * (engine == "real"))))
            fakes.stage.settings, fakes.stage.may_assume = Settings(root=str(tmp_path), schemas=["ddl"]), assume
            stack.enter_context(fakes.connected())
            return fakes

        yield opened


@pytest.fixture
def fakes(hub):
    hub.reset()
    return hub


@pytest.fixture
def address(fakes):
    """The arguments with which any driver reaches one of the fakes."""
    return lambda service: {"host": "127.0.0.1", "port": fakes.port(service), "user": "anyone", "password": "anything"}


@pytest.fixture
def start(tmp_path):
    """Starts a kind of fake database on these fixture files."""

    def started(kind, files, stage=None, **options):
        saved = {name: text.encode(errors="surrogateescape") for name, text in files.items()}
        write(tmp_path / kind.flavour.value, saved)
        return kind(tmp_path, stage or Stage(), **options)

    return started
