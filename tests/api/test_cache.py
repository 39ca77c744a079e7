"""A stale pass is the worst bug that dagtest can have."""

import msgspec
from hypothesis import given, settings
from hypothesis import strategies as st
from support.repos import HEADER, dag_file, places, write

from dagtest.api import Workspace
from dagtest.repo.settings import load_settings

READER = f"""{HEADER}import glob, json, os, pathlib
here = pathlib.Path(__file__).parent
try:
    from lib.words import WORD
except ImportError:
    WORD = "{{{{ no_helper }}}}"
with DAG("reader", schedule=None):
    BashOperator(task_id="helper", bash_command=WORD)
    BashOperator(task_id="template", bash_command="job.sh")
    if (here / "flag").exists():
        BashOperator(task_id="flag", bash_command="{{{{ flagged }}}}")
    for file in glob.glob(f"{{here}}/jobs/*.json"):
        BashOperator(task_id=os.path.basename(file), bash_command=json.load(open(file)))
"""

TEXTS = {
    "dags/reader.py": [READER],
    "dags/other.py": [
        dag_file("other"),
        dag_file("reader"),
        dag_file("other", before="from lib import words\n"),
        "dag airflow (",
    ],
    "dags/lib/words.py": ["WORD = 'true'", "WORD = 'tru{{'", "from lib.deeper import WORD", "WORD ="],
    "dags/lib/deeper.py": ["WORD = 'true'", "WORD = '{{ deep }}'"],
    "dags/job.sh": ["true", "{{ in_file }}", "{% include 'part.sh' %}"],
    "dags/part.sh": ["true", "{{ in_part }}"],
    "dags/flag": [""],
    "dags/jobs/a.json": ['"true"', '"{{ a }}"'],
    "dags/jobs/b.json": ['"true"', '"{{ b }}"'],
    "dags/.airflowignore": ["other", "other.py", ""],
}
EDITABLE = sorted(set(TEXTS) - {"dags/reader.py"})
WRITES = st.sampled_from([(name, text) for name in EDITABLE for text in (*TEXTS[name], None)])
RENAMES = st.sampled_from(
    [
        ("dags/jobs/a.json", "dags/jobs/b.json"),
        ("dags/part.sh", "dags/job.sh"),
        ("dags/lib/deeper.py", "dags/lib/words.py"),
    ]
)


def test_cached_and_uncached_results_are_equal_after_any_edits(tmp_path, empty_cache):
    write(tmp_path, {name: texts[0] for name, texts in TEXTS.items()})
    loaded = load_settings(tmp_path)
    with Workspace(loaded) as cached, Workspace(loaded, cache=False) as uncached:

        @settings(max_examples=25)
        @given(st.lists(WRITES | RENAMES, min_size=1, max_size=3))
        def edit_and_compare(edits):
            for name, change in edits:
                if change not in TEXTS:
                    write(tmp_path, {name: change})
                elif (tmp_path / name).exists():
                    (tmp_path / name).replace(tmp_path / change)
                cached.workers.refresh()
                uncached.workers.refresh()
                assert msgspec.to_builtins(cached.check()) == msgspec.to_builtins(uncached.check())

        edit_and_compare()


def test_a_second_check_starts_no_worker_until_an_input_changes(tmp_path, empty_cache, monkeypatch):
    before = "import os, local\nWHO = os.environ.get('USER')\n"
    write(tmp_path / "one", {"dags/a.py": dag_file("a", "{{ nope }}", before), "plugins/local.py": ""})

    def check(folder):
        with Workspace(load_settings(tmp_path / folder)) as workspace:
            assert places(workspace.check()) == [("template-undefined", "dags/a.py", 6)]
            return workspace.workers.started

    assert check("one")
    assert not check("one")
    (tmp_path / "one").rename(tmp_path / "moved")
    assert not check("moved")
    monkeypatch.setenv("USER", "another")
    assert check("moved")
    write(tmp_path / "moved", {"plugins/added.py": ""})
    assert check("moved")


def test_edits_are_seen_whatever_the_folders_are_called_and_outside_the_root(tmp_path, empty_cache):
    root = tmp_path / "data-packages" / "repo"
    dag = dag_file("a", before="import inside, outside\n")
    write(root, {"dags/a.py": dag, "dags/inside.py": "", "dagtest.toml": "import-roots = ['../lib']"})
    write(root.parent, {"lib/outside.py": ""})
    with Workspace(load_settings(root)) as workspace:
        for helper in ("repo/dags/inside.py", "lib/outside.py"):
            for text, faults in (("", 0), ("1 / 0", 1), ("", 0)):
                write(root.parent, {helper: text})
                workspace.workers.refresh()
                assert len(workspace.check().findings) == faults, helper


def test_what_only_a_script_would_run_does_not_keep_a_file_from_the_cache(tmp_path, empty_cache):
    script = "import os\ndef main(): return os.path.getmtime(__file__)\nif __name__ == '__main__':\n    main()\n"
    write(tmp_path, {"dags/a.py": dag_file("a", before="import tool\n"), "dags/tool.py": script})
    for is_first in (True, False):
        with Workspace(load_settings(tmp_path)) as workspace:
            assert len(workspace.check().dags) == 1
            assert workspace.workers.started == is_first
