"""The tasks that a branch can choose."""

import ast
from typing import Any

from dagtest.inspect.code.body import FunctionBody
from dagtest.inspect.code.constants import UnknownValueError
from dagtest.inspect.site import Site
from dagtest.inspect.values import as_list, is_a, known
from dagtest.model.code import Branch

_BRANCHING = ("BranchMixIn", "BaseBranchOperator", "BranchPythonOperator", "BranchSQLOperator")
_SIDES = ("follow_task_ids_if_true", "follow_task_ids_if_false")


def branch_of(task: Any, bodies: list[FunctionBody], site: Site) -> Branch | None:
    if not is_a(task, *_BRANCHING):
        return None
    for body in bodies:
        if body.is_callable or body.own.code.co_name == "choose_branch":
            return _from_code(body)
    sides = {field: as_list(getattr(task, field, None)) for field in _SIDES}
    if not all(ids and all(map(known, ids)) for ids in sides.values()):
        return Branch()
    targets = [(task_id, site.value(task_id, field)) for field, ids in sides.items() for task_id in ids]
    return Branch(targets, list(sides.values()))


def _from_code(body: FunctionBody) -> Branch:
    branch, outcomes, sees_all = Branch(), [], True
    for returned in body.returned:
        if (choices := _choices(body, returned)) is not None:
            outcomes += [_expand_groups(ids, body.task.dag) for ids in choices]
            if not body.is_generic or (len(choices) == 1 and returned in body.certain_nodes):
                branch.targets += [(task_id, body.written(task_id, returned)) for ids in choices for task_id in ids]
        elif isinstance(returned, ast.JoinedStr):
            # Whatever text it builds, that names one arm.
            outcomes += [[arm] for arm in sorted(body.task.downstream_task_ids)]
        else:
            sees_all = False
    branch.outcomes = outcomes if sees_all else None
    return branch


def _expand_groups(ids: list[str], dag: Any) -> list[str]:
    """Choosing a task group chooses its first tasks."""
    opened = []
    for chosen in ids:
        group = None if dag.has_task(chosen) else dag.task_group.get_task_group_dict().get(chosen)
        opened += [task.task_id for task in group.roots] if group else [chosen]
    return opened


def _choices(body: FunctionBody, returned: ast.expr) -> list[list[str]] | None:
    try:
        values = body.constants.values(returned)
    except UnknownValueError:
        return None
    # A condition that is returned as it is names no task either.
    choices = [["True"] if value is True else as_list(value) for value in values if value is not False]
    return choices if all(known(task_id) for ids in choices for task_id in ids) else None
