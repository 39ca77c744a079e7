"""Changes to a repository, which are shown before they are made."""

from collections.abc import Iterator
from difflib import unified_diff
from os.path import relpath
from pathlib import Path

from msgspec import Struct, field

from dagtest.repo.text import read_text, rewrite_text
from dagtest.repo.writing import write_file
from dagtest.report.spans import Span, block, line
from dagtest.report.words import count

TEMPLATES = Path(__file__).parent / "templates"


class Edit(Struct):
    path: Path
    after: str
    before: str | None = None
    """None for a new file."""
    quiet: bool = False
    """The text is a copy of ours, not worth showing."""


class SetupPlan(Struct):
    edits: list[Edit] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    """What is left for the user to do."""

    def create(self, path: Path, text: str, quiet: bool = False) -> None:
        """Add a file, unless there is one."""
        if not (path.exists() or path.is_symlink() or any(edit.path == path for edit in self.edits)):
            self.edits.append(Edit(path, text, quiet=quiet))

    def append(self, path: Path, text: str) -> None:
        if not path.exists():
            self.create(path, text)
        else:
            before = read_text(path)
            start = before if not before or before.endswith("\n\n") else before.removesuffix("\n") + "\n\n"
            self.edits.append(Edit(path, start + text, before))

    def spans(self) -> Iterator[Span]:
        for edit in self.edits:
            title = [("create " if edit.before is None else "change ", "help"), (relpath(edit.path), "title")]
            if edit.quiet:
                yield from line(*title, (f"  {count(len(edit.after.splitlines()), 'line')}", "faint"))
                continue
            yield from line(*title)
            diff = unified_diff((edit.before or "").splitlines(), edit.after.splitlines(), lineterm="", n=2)
            _old_name, _new_name, _place, *rows = diff
            for row in rows:
                yield from block(row, "  ", {"+": "passed", "-": "error"}.get(row[0], "faint"))

    def apply(self) -> None:
        for edit in self.edits:
            if edit.before is None:
                write_file(edit.path, edit.after, executable=edit.path.suffix == ".sh")
            else:
                rewrite_text(edit.path, edit.after)
