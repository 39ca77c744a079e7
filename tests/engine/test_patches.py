import sys
from types import ModuleType

import pytest

from dagtest.airflow.patches import Patches
from dagtest.airflow.private import Private
from dagtest.model.errors import MissingTargetError
from dagtest.sandbox import patches as lazy

LIBRARY = """
annotated: int

class Timetable:
    def __init__(self):
        self._step = 5

class _Base: ...
class Derived(_Base): ...

def call(): return "real"
"""


@pytest.fixture
def library(tmp_path, monkeypatch):
    """The name of a module that is not imported yet."""
    name = f"library_{tmp_path.name}"
    (tmp_path / f"{name}.py").write_text(LIBRARY)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(Private, "declared", [])
    monkeypatch.setattr(lazy, "registered", {})
    monkeypatch.setattr(lazy, "missing", [])
    yield name
    sys.modules.pop(name, None)


@pytest.mark.parametrize("how", ["set", "wrap"])
def test_patching_a_name_that_is_gone_is_an_error(library, how):
    module = __import__(library)
    with Patches() as patches:
        for owner, name in ((module, f"{library}.gone"), (module.Timetable, f"{library}.Timetable.gone")):
            with pytest.raises(MissingTargetError, match=name):
                getattr(patches, how)(owner, "gone", print)
            assert not hasattr(owner, "gone")


def test_a_name_that_is_only_annotated_or_set_in_init_can_be_patched(library):
    module = __import__(library)
    with Patches() as patches:
        patches.set(module, "annotated", 1)
        patches.set(module.Timetable, "_step", 2)
        assert (module.annotated, module.Timetable._step) == (1, 2)
    assert not hasattr(module, "annotated")


def test_a_lazy_patch_that_finds_no_target_is_reported_unless_it_is_optional(library):
    patches = lazy.LazyPatches()
    patches.wraps(f"{library}:call", f"{library}:gone")(lambda *_: "fake")
    patches.wraps(f"{library}:spare", optional=True)(lambda *_: "fake")
    patches.install()
    patches.state = True
    lazy.require_targets()
    assert __import__(library).call() == "fake"
    with pytest.raises(MissingTargetError) as raised:
        lazy.require_targets()
    assert raised.value.targets == (f"{library}:gone",)


def test_a_users_stand_in_for_a_library_needs_no_target(library):
    patches = lazy.LazyPatches()
    patches.wraps(f"{library}:call")(print)
    sys.modules[library] = ModuleType(library)
    patches.install()
    assert lazy.missing == []


def test_private_names_are_read_from_their_own_classes_only(library):
    step, base = Private("_step", f"{library}:Timetable"), Private("_Base", library)
    module = __import__(library)
    assert (step.get(module.Timetable()), step.get(object())) == (5, None)
    assert (base.base_of(module.Derived), base.base_of(int)) == (module._Base, None)


@pytest.mark.parametrize(("name", "place"), [("_renamed", ":Timetable"), ("_step", ":Renamed"), ("_Renamed", "")])
def test_a_private_name_that_is_gone_is_never_read_as_absent(library, name, place):
    private, module = Private(name, library + place), __import__(library)
    for use in (private.check, lambda: private.get(module.Timetable()), lambda: private.base_of(module.Derived)):
        with pytest.raises(MissingTargetError, match=name):
            use()


def test_a_module_that_has_moved_is_noticed(library):
    with pytest.raises(MissingTargetError, match="_step"):
        Private("_step", f"{library}_moved:Timetable").check()
