"""Telling from a file's text whether it may change the process for the files that come after it.

A wrong yes only costs a new fork. The environment, `sys.path` and logging need none, as each file gets them anew.
"""

import re

_IMPORTS = re.compile(r"\bimport\s+(\([^)]*\)|.*)")
_ASSIGNS_TO = re.compile(r"^[ \t]*(?!os\.environ)(\w+)(?:\.\w+(?:\(\))?)+(?:\[.*\])?[ \t]*\+?=[^=]", re.MULTILINE)
# At the top level, a call whose result is dropped is there for its effect: yaml.add_constructor, pandas.set_option.
_CALLS_FOR_EFFECT = re.compile(r"^(?!os\.environ|sys\.path|logging\.)(\w+)(?:\.\w+)+\(", re.MULTILINE)
_CHANGES_PROCESS = re.compile(
    r"\b(setattr|patch\w*|register\w*|add_(multi_)?(constructor|representer)|Thread|tzset|setlocale|signal|seed"
    r"|conf\.set|asyncio\.run)\("
)


def may_change_process(source: str) -> bool:
    return _changes_an_import(source) or bool(_CHANGES_PROCESS.search(source))


def _changes_an_import(source: str) -> bool:
    owners = {*_ASSIGNS_TO.findall(source), *_CALLS_FOR_EFFECT.findall(source)}
    return bool(owners) and not owners.isdisjoint(re.findall(r"\w+", " ".join(_IMPORTS.findall(source))))
