"""Follows a Bash task's command to the repository's scripts and dbt projects."""

import posixpath
import re
import shlex
from collections.abc import Iterator

from dagtest.inspect.operators.shell.dbt import check_selectors
from dagtest.inspect.operators.shell.paths import in_checkout
from dagtest.inspect.operators.shell.syntax import check_syntax
from dagtest.inspect.operators.usage import Usage
from dagtest.inspect.values import known
from dagtest.model.code import Misuse
from dagtest.model.findings import Location
from dagtest.model.sql import MADE_UP
from dagtest.model.suggest import did_you_mean
from dagtest.repo.deployment import DEPLOYMENT_HOMES

_NAMES_SCRIPT_OR_DBT = re.compile(r"\.(?:py|sh|bash)\b|\bdbt\b")
_SHELLS = ("bash", "sh", "source", ".")
_PYTHON = re.compile(r"python[\d.]*")
_ASSIGNMENT = re.compile(r"(\w+)=(.*)", re.DOTALL)
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)\})")
_PREFIXES = {"exec", "time", "nohup", "env", "export", "then", "else", "do", "{"}


def check_command(use: Usage, field: str) -> None:
    text = use.get(field)
    if not isinstance(text, str) or text == MADE_UP or use.facts.template_faults:
        return
    check_syntax(use, text, lambda: use.site.lines(text, field))
    # The lines of a here-document, and commands for another machine or container, are not this shell's.
    if not _NAMES_SCRIPT_OR_DBT.search(text) or "<<" in text:
        return
    given = use.get("env")
    variables = {"AIRFLOW_HOME": DEPLOYMENT_HOMES[0], **use.env.environ, **(given if isinstance(given, dict) else {})}
    folder = str(use.get("cwd") or MADE_UP)
    for command in _commands(text):
        words = _without_prefixes(command, variables)
        if not words:
            continue
        if words[0] in ("cd", "pushd", "popd"):
            folder = posixpath.join(folder, words[-1]) if len(words) > 1 else MADE_UP
        elif posixpath.basename(words[0]) == "dbt":
            check_selectors(use, field, words[1:], folder, variables)
        elif script := _script(words):
            _check_script(use, field, posixpath.join(folder, script), words[0])


def _commands(text: str) -> Iterator[list[str]]:
    """The words of each simple command."""
    text = re.sub(r"^[ \t]*#.*", "", text.replace("\\\n", " "), flags=re.MULTILINE)
    lexer = shlex.shlex(text, posix=True, punctuation_chars=";&|()\n")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    try:
        tokens = list(lexer)
    except ValueError:
        return  # Bash has judged its quotes.
    words: list[str] = []
    for token in (*tokens, ";"):
        if token and not token.strip(";&|()\n"):
            yield words[: next((index for index, word in enumerate(words) if word.startswith("#")), None)]
            words = []
        else:
            words.append(token)


def _without_prefixes(command: list[str], variables: dict[str, str]) -> list[str]:
    """Expand the variables of a command, and drop what stands before its program. Assignments go to `variables`."""
    words: list[str] = []
    for written in command:
        word = _VARIABLE.sub(lambda found: str(variables.get(found[1] or found[2], MADE_UP)), written)
        if not words and (assignment := _ASSIGNMENT.fullmatch(word)):
            variables[assignment[1]] = assignment[2]
        elif words or word not in _PREFIXES:
            words.append(word)
    return words


def _script(words: list[str]) -> str | None:
    """The file that a command runs, directly or through an interpreter."""
    program = posixpath.basename(words[0])
    if program in _SHELLS or _PYTHON.fullmatch(program):
        script = next((word for word in words[1:] if not re.fullmatch(r"-[uexlB]+", word)), "")
    else:
        script = words[0] if "/" in words[0] else ""
    return script if script.endswith((".py", ".sh", ".bash")) else None


def _check_script(use: Usage, field: str, deployed: str, program: str) -> None:
    path = in_checkout(use.scope, deployed) if known(deployed) and not re.search(r"[$*?`]", deployed) else None
    if not path:
        return
    sources, name, command = use.site.sources, posixpath.basename(path), use.get(field)
    file = sources.root / path
    if file.is_file():
        text = sources.text(path)
        is_bash = posixpath.basename(program) in _SHELLS or re.match(r"#!.*\b(ba)?sh\b", text)
        if not text and file.stat().st_size:
            use.gap(field, f"the script {path} is not UTF-8 text, so its syntax is not checked")
        elif is_bash:
            check_syntax(use, text, lambda: [Location(path, number + 1) for number in range(text.count("\n") + 1)])
        elif path.endswith(".py") and "python2" not in program and (error := sources.module(path).syntax_error):
            use.facts.misuses.append(Misuse("script-syntax", Location(path, error.lineno), name, error.msg))
    elif command.count(name) > 1:
        return  # The command makes the file, or tests for it.
    elif not _may_be_deployed(use, deployed, path) and (others := [other.name for other in file.parent.iterdir()]):
        suggestion = did_you_mean(name, others) or ""
        use.facts.misuses.append(Misuse("missing-script", use.site.place(command, name, field), path, suggestion))
    else:
        use.gap(field, f"the script {deployed} is not in the checkout", "map its folder in deploy-paths", "missing")


def _may_be_deployed(use: Usage, deployed: str, path: str) -> bool:
    """Whether the deployment may supply a script: its whole folder, or a copy from elsewhere in the repository."""
    root, folder = use.site.sources.root, posixpath.dirname(path)
    if not (root / folder).is_dir():
        return True
    if use.session.code.relative(deployed):
        return False
    # An image's home has files that come from no repository.
    copies = (root.glob("[!.]*/" * depth + posixpath.basename(path)) for depth in range(4))
    return posixpath.dirname(deployed) in DEPLOYMENT_HOMES or any(map(any, copies))
