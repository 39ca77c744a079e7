"""What a failed shell command depends on, beyond the task's own files."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import PurePosixPath

from dagtest.load.files import FileWatch
from dagtest.load.tracing import Command
from dagtest.model.obstacles import Obstacle
from dagtest.verdict.exceptions import missing_environment_variable

NOT_FOUND, NOT_EXECUTABLE = 127, 126
# These do here what they do anywhere, so their failure is the task's own unless it concerns a path.
_READERS = """
    . : [ [[ (( awk basename case cat cd cmp comm cut date declare diff dirname echo egrep eval exec exit export expr
    false find for grep head jq let local ls md5sum paste printf pwd read return seq set sha256sum shift sleep sort
    source stat tail test tr true uniq wait wc zcat
"""
_WRITERS = "chmod cp gunzip gzip ln mkdir mktemp mv rm rmdir sed tar tee touch unzip zip"
_SELF_CONTAINED = {*_READERS.split(), *_WRITERS.split()}
_CLIENTS = {"aws", "az", "bq", "curl", "dbt", "docker", "ftp", "gcloud", "git", "gsutil", "kubectl", "mysql"}
_CLIENTS |= {"nc", "pg_dump", "pg_restore", "ping", "psql", "rsync", "scp", "sftp", "ssh", "wget"}
_ASSIGNMENT = re.compile(r"\w+\+?=")
_VARIABLE = re.compile(r"\$\{?([A-Z][A-Z0-9_]+)\b(?!:?[-=+])")
_SHELL_VARIABLES = re.compile(r"BASH\w*|E?UID|FUNCNAME|HOSTNAME|IFS|LINENO|OLDPWD|PIPESTATUS|PWD|RANDOM|SECONDS")


def program_of(command: Command) -> str:
    return next((word for word in words(command.text) if not _ASSIGNMENT.match(word)), "")


def words(text: str) -> list[str]:
    lexer = shlex.shlex(text, posix=True, punctuation_chars=True)
    lexer.whitespace_split = True
    try:
        return list(lexer)
    except ValueError:
        return text.split()  # A quote inside a here-document.


def obstacles_of(command: Command, files: FileWatch) -> Iterator[Obstacle]:
    """What may have made a command fail, other than a fault of its own."""
    program, given = program_of(command), words(command.text)
    name = PurePosixPath(program).name
    if command.status == NOT_FOUND:
        yield from files.absent_program(program if "/" not in program else os.path.join(command.folder, program))  # noqa: PTH118
        return
    is_shell_script = name in ("bash", "sh") or name.endswith(".sh")
    if program and name not in _SELF_CONTAINED and not is_shell_script:
        if command.status != NOT_EXECUTABLE:
            yield opaque_program(name)
        return
    writes = name in _WRITERS.split() or any(word.startswith(">") for word in given)
    for word in given[1:] or given:
        if "$" in word and word != "$?" and name not in ("echo", "printf", "exit", "return"):
            yield Obstacle("unconfirmed", f"its command {name or 'to assign'} fails, on a value that may differ here")
        elif not word.startswith(("-", ">", "<", "&")) and (writes or "/" in word):
            yield from files.out_of_reach(os.path.join(command.folder, word), writes=writes)  # noqa: PTH118


def opaque_program(name: str) -> Obstacle:
    remedy = f"stub it with --stub program:{name}"
    if name in _CLIENTS:
        return Obstacle("outside", f"it runs {name}, which needs a service that has no fake", remedy, name)
    return Obstacle("unconfirmed", f"it runs {name}, which may need more than the sandbox gives it", remedy, name)


def unset_variables(commands: Sequence[Command], environment: Mapping[str, str]) -> Iterator[Obstacle]:
    script = "\n".join(command.text for command in commands)
    for name in dict.fromkeys(_VARIABLE.findall(script)):
        is_assigned = re.search(rf"(?<![$\w{{]){name}\b", script)
        if name not in environment and not is_assigned and not _SHELL_VARIABLES.fullmatch(name):
            yield missing_environment_variable(name)
