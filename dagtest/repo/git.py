"""What git knows of a change."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from msgspec import Struct

from dagtest.model.errors import UsageError
from dagtest.model.suggest import did_you_mean

_SUBMODULE_MODE = "160000"
# A hook gets these, and they make git take any working directory for the top level.
_SET_FOR_HOOKS = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")


class Change(Struct):
    """The difference between a commit and what is being checked. Paths are relative to the root."""

    base: str | None
    """None before a repository's first commit."""
    tree: str | None
    """What is being checked, as git knows it. None stands for the files on disk."""
    paths: set[str]
    added_or_deleted: set[str]


def staged_change(root: Path) -> Change:
    # With `git commit -a`, or with paths, the commit is made from an index of its own.
    index = os.environ.get("GIT_INDEX_FILE")
    if _git(root, "ls-files", "--unmerged", ":/", index=index):
        raise UsageError("git has unmerged files; resolve the conflicts and stage them first")
    return _change(root, _commit(root, "HEAD"), _git(root, "write-tree", index=index).strip())


def change_between(root: Path, start: str, end: str) -> Change:
    """What the commits up to `end` have done since they left `start`."""
    return _change(root, _merge_base(root, start, end), _commit(root, end))


def change_since(root: Path, ref: str) -> Change:
    """All that was done since the branch left `ref`, committed or not."""
    change = _change(root, _merge_base(root, ref, "HEAD"), None)
    new = _listed(root, "ls-files", "--others", "--exclude-standard")
    return Change(change.base, None, change.paths | new, change.added_or_deleted | new)


def _change(root: Path, base: str | None, tree: str | None) -> Change:
    start = base or _git(root, "hash-object", "-t", "tree", os.devnull).strip()
    diff = ("diff", "--name-only", "--no-renames", "--ignore-submodules=none", start, *filter(None, [tree]))
    return Change(base, tree, _listed(root, *diff, "--"), _listed(root, *diff, "--diff-filter=AD", "--"))


def _merge_base(root: Path, start: str, end: str) -> str:
    try:
        return _git(root, "merge-base", "--end-of-options", start, end).strip()
    except UsageError:
        raise UsageError(_why_no_base(root, start)) from None


def _why_no_base(root: Path, ref: str) -> str:
    if _commit(root, ref):
        return f"git finds no commit that {ref!r} and HEAD share; fetch their history, as with git fetch --unshallow"
    branches = _git(root, "for-each-ref", "--format=%(refname:short)").split()
    remote = [branch for branch in branches if branch.endswith(f"/{ref}")]
    advice = f"did you mean {remote[0]!r}?" if remote else did_you_mean(ref, branches)
    return f"git knows no commit {ref!r}; {advice or 'fetch it first'}"


def _commit(root: Path, ref: str) -> str | None:
    return _git(root, "rev-list", "--max-count=1", "--ignore-missing", "--end-of-options", ref, "--").strip() or None


def text_before(root: Path, change: Change, path: str) -> str:
    return _text(root, change.base, path) if change.base else ""


def text_after(root: Path, change: Change, path: str) -> str:
    if change.tree:
        return _text(root, change.tree, path)
    return (root / path).read_text(errors="replace") if (root / path).is_file() else ""


def _text(root: Path, tree: str, path: str) -> str:
    return _git(root, "cat-file", "blob", f"{tree}:./{path}") if _git(root, "ls-tree", tree, "--", path) else ""


def ignored(root: Path) -> set[str]:
    """The files and folders that .gitignore names."""
    return _listed(root, "ls-files", "--others", "--ignored", "--exclude-standard", "--directory")


def absent_from(root: Path, tree: str) -> set[str]:
    """The files and folders on disk that a tree lacks, whether git ignores them or not."""
    with _index_of(root, tree) as index:
        return _listed(root, "ls-files", "--others", "--directory", "--no-empty-directory", index=index)


def differs_on_disk(root: Path, tree: str) -> bool:
    return bool(_listed(root, "diff", "--name-only", "--ignore-submodules=none", tree, "--"))


def export(root: Path, tree: str, into: Path, from_disk: Iterable[str]) -> Path:
    """Write a tree's files to a folder, with links to some paths on disk. Returns where the root lies in it."""
    top = _top(root)
    _write_tree(top, tree, into)
    # The search for settings stops here, as at the real top, and a DAG can ask git for its version.
    (into / ".git").write_text(f"gitdir: {_git(top, 'rev-parse', '--absolute-git-dir')}")
    copy = into / root.relative_to(top)
    for name in sorted(from_disk):
        link = Path(os.path.normpath(copy / name))
        # A path that leads out of the copy, as through an earlier link, is the user's own file.
        if link.parent.resolve().is_relative_to(into):
            if link.is_dir() and not link.is_symlink():
                shutil.rmtree(link)
            link.unlink(missing_ok=True)
            link.parent.mkdir(parents=True, exist_ok=True)
            link.symlink_to(root / name)
    return copy


def _write_tree(top: Path, tree: str, into: Path) -> None:
    with _index_of(top, tree) as index:
        _git(top, "checkout-index", "--all", f"--prefix={into}/", index=index)
    for entry in _git(top, "ls-tree", "-r", "-z", tree).split("\0"):
        if entry.startswith(_SUBMODULE_MODE):
            status, name = entry.split("\t", 1)
            if (top / name / ".git").exists():
                _write_tree(top / name, status.split()[2], into / name)


@contextmanager
def _index_of(folder: Path, tree: str) -> Iterator[str]:
    """An index of our own, so that the user's is left alone."""
    with tempfile.TemporaryDirectory() as scratch:
        index = str(Path(scratch, "index"))
        _git(folder, "read-tree", tree, index=index)
        yield index


def _top(root: Path) -> Path:
    return Path(_git(root, "rev-parse", "--show-toplevel").rstrip("\n"))


def _listed(root: Path, command: str, *arguments: str, index: str | None = None) -> set[str]:
    """The paths that a command prints for the whole git repository, relative to the root."""
    top = _top(root)
    names = _git(top, command, "-z", *arguments, index=index).split("\0")[:-1]
    return {os.path.relpath(top / name, root) for name in names if "__pycache__" not in name}


def _git(folder: Path, *arguments: str, index: str | None = None) -> str:
    environ = {name: value for name, value in os.environ.items() if name not in _SET_FOR_HOOKS}
    if index:
        environ["GIT_INDEX_FILE"] = index
    try:
        done = subprocess.run(["git", *arguments], cwd=folder, env=environ, capture_output=True, check=False)
    except FileNotFoundError:
        raise UsageError("--staged and --since need git, which is not on PATH") from None
    if done.returncode:
        cause = os.fsdecode(done.stderr).strip().partition("\n")[0]
        if "not a git repository" in cause:
            raise UsageError(f"--staged and --since need a git repository, and {folder} lies in none")
        raise UsageError(f"git {arguments[0]} failed in {folder}: {cause}")
    return os.fsdecode(done.stdout)
