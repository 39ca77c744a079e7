"""Airflow's standard operators."""

from collections.abc import Callable

from dagtest.airflow.private import TASK_DECORATOR
from dagtest.inspect.operators.shell.commands import check_command
from dagtest.inspect.operators.usage import Usage
from dagtest.inspect.values import is_stock


def bash(use: Usage) -> None:
    variables = use.get("env") if is_stock(use.operator) else None
    for name, value in variables.items() if isinstance(variables, dict) else ():
        # None is let pass, as it may come from an environment variable that only production has.
        if isinstance(value, int | float | list | dict):
            use.refuse("env", f"env gives {name} the {type(value).__name__} {value!r}, and a shell takes only text")
    check_command(use, "bash_command")


def python(use: Usage) -> None:
    if TASK_DECORATOR.base_of(type(use.get("python_callable"))):
        use.refuse("python_callable", "python_callable is a @task function, which makes a task and does not run")
    if isinstance(use.get("op_kwargs"), set):
        use.refuse("op_kwargs", "op_kwargs is a set; a comma stands where a colon should")


OPERATORS: dict[str, Callable[[Usage], None]] = {"BashOperator": bash, "BashSensor": bash, "PythonOperator": python}
