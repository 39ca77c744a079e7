import resource
from contextlib import contextmanager

import pytest

from dagtest.model.errors import InputError
from dagtest.repo.text import rewrite_text
from dagtest.repo.writing import write_file


@contextmanager
def room_for(size):
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@pytest.fixture(params=["plain", "symbolic link", "hard link"])
def names(request, tmp_path):
    """A file, and the name that it is written by."""
    file, link = tmp_path / "file", tmp_path / "link"
    file.write_text("the old text\n")
    file.chmod(0o640)
    if request.param == "plain":
        return file, file
    (link.symlink_to if request.param == "symbolic link" else link.hardlink_to)(file)
    return file, link


def test_a_file_keeps_its_mode_and_links(names):
    file, name = names
    write_file(name, "new\n")
    assert (file.read_text(), file.stat().st_mode & 0o777, name.samefile(file)) == ("new\n", 0o640, True)


@pytest.mark.parametrize("write", [write_file, rewrite_text])
def test_a_failed_write_leaves_the_old_text_and_no_draft(names, write, tmp_path):
    file, name = names
    with pytest.raises(InputError, match="cannot write the file: File too large"), room_for(2**20):
        write(name, "x" * 2**21)
    assert file.read_text() == "the old text\n"
    assert set(tmp_path.iterdir()) == {file, name}


def test_a_new_script_gets_its_folders_and_can_be_run(tmp_path):
    write_file(tmp_path / "a/b/run.sh", "true\n", executable=True)
    assert (tmp_path / "a/b/run.sh").stat().st_mode & 0o100


def test_a_folder_in_the_way_is_one_sentence(tmp_path):
    with pytest.raises(InputError, match="cannot write the file: Is a directory"):
        write_file(tmp_path, "text")
