"""Gathers what a task's own functions show."""

from collections.abc import Iterable
from typing import Any

from dagtest.inspect.code import xcoms
from dagtest.inspect.code.body import FunctionBody
from dagtest.inspect.code.branches import branch_of
from dagtest.inspect.code.calls import call_mismatch, context_refusals
from dagtest.inspect.code.conditions import early_tests
from dagtest.inspect.code.context import ContextUse
from dagtest.inspect.code.functions import OwnFunction
from dagtest.inspect.code.interval import interval_window
from dagtest.inspect.code.jinja import jinja_in_function
from dagtest.inspect.code.loops import late_bindings
from dagtest.inspect.code.misuse import in_place_results, inner_tasks, missing_method, named_callbacks, no_result
from dagtest.inspect.code.objects import Objects
from dagtest.inspect.code.references import missing_attributes, refused_calls
from dagtest.inspect.rendering.context import LazyContext
from dagtest.inspect.scope import FileScope
from dagtest.inspect.site import Site
from dagtest.model.code import CallMismatch
from dagtest.model.dags import Task


def read_code(
    scope: FileScope, task: Any, functions: list[OwnFunction], site: Site, context: LazyContext, facts: Task
) -> None:
    """Add to the facts of a rendered task."""
    bodies = [FunctionBody(own, own.node, task, scope.is_shared(own)) for own in functions if own.node]
    called = [own for own in scope.functions.reached_from(functions) if own not in functions]
    helpers = [FunctionBody(own, own.node, task, is_shared=True, is_helper=True) for own in called if own.node]
    callbacks = [
        FunctionBody(own, own.node, task, is_shared=True) for own in scope.functions.callbacks(task) if own.node
    ]

    facts.runs_own_code = bool(functions)
    facts.branch = branch_of(task, bodies, site)
    facts.pushes = xcoms.pushed_keys(task, bodies, scope.functions)
    facts.unbound_names += scope.names.unbound(task, functions)
    facts.misuses += [*early_tests(task, site), *missing_method(task, site), *named_callbacks(task, site)]
    facts.misuses += in_place_results(task, site)
    _keep_first_mismatch(facts, [call_mismatch(task, site, context), *context_refusals(task, scope.functions)])
    for body in bodies:
        facts.stray_jinja += jinja_in_function(body)
        facts.interval_window = facts.interval_window or interval_window(body)
        facts.misuses += [*no_result(body, scope.functions), *late_bindings(body, scope.siblings(body.own))]
    # A function that serves several tasks may call a helper for the others only.
    for body in bodies if any(body.is_generic for body in bodies) else bodies + helpers:
        facts.pulls += xcoms.pulls(body)
        _keep_first_mismatch(facts, [xcoms.misspelt_pull(body)])
    for body in bodies + callbacks:
        # What a function refers to hardly differs between tasks that pass it the same names.
        if scope.is_first_visit((body.own, task.dag_id, *body.arguments, *task.params)):
            facts.misuses += inner_tasks(body)
            _read_references(scope, body, context, facts)


def _read_references(scope: FileScope, root: FunctionBody, context: LazyContext, facts: Task) -> None:
    """Check the names, attributes and calls in a function and in its helpers."""
    helpers = scope.functions.reached_from([root.own])[1:]
    given_context = dict(ContextUse(root, context).passed_to_helpers()) if helpers else {}
    bodies = [root]
    for own in helpers:
        position = given_context.get(own.function, own.code.co_argcount)
        parameter = own.code.co_varnames[position] if position < own.code.co_argcount else None
        if own.node and (parameter or scope.is_first_visit(own)):
            bodies.append(
                FunctionBody(own, own.node, root.task, is_shared=True, is_helper=True, context_parameter=parameter)
            )
    for body in bodies:
        use = ContextUse(body, context)
        objects = Objects(body, use)
        facts.unbound_names += [*use.missing_keys(), *missing_attributes(body, objects, scope.sources)]
        _keep_first_mismatch(facts, refused_calls(body, objects))


def _keep_first_mismatch(facts: Task, mismatches: Iterable[CallMismatch | None]) -> None:
    facts.call_mismatch = facts.call_mismatch or next(filter(None, mismatches), None)
