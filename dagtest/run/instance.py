"""Runs one task instance to its final state, through retries, reschedules and deferrals."""

import cmd
import sys
from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from dagtest.airflow.loops import has_read_data
from dagtest.airflow.mapping import base_named
from dagtest.airflow.operators import adapt_operator
from dagtest.airflow.patches import Patches
from dagtest.airflow.state import ActiveRun, Attempt, Deferral, Outcome
from dagtest.model.errors import MissingTargetError
from dagtest.model.obstacles import Obstacle
from dagtest.model.runs import TaskResult
from dagtest.run.capture import Capture
from dagtest.run.clock import real_monotonic
from dagtest.run.evidence import TaskEvidence
from dagtest.run.inputs import TaskInputs
from dagtest.run.isolation import keep_process_state
from dagtest.run.limits import TimeLimit, TimeLimitExceeded
from dagtest.run.triggers import TRIGGER_TIMEOUT, await_trigger, initial_deferral
from dagtest.run.waiting import NEVER_MET, PollingLimits
from dagtest.verdict.events import NotRun

if TYPE_CHECKING:
    from dagtest.run.runner import DryRun

_TIME_SENSORS = ("DateTimeSensor", "TimeSensor", "TimeDeltaSensor")
_TIMEOUTS = ("AirflowSensorTimeout", "AirflowTaskTimeout", "TaskDeferralTimeout")
_FAILED = ("failed", "up_for_retry")
_SAME_FAILURES = 5
_POLLING_SLEEPS = 20


class Instance:
    def __init__(self, dry_run: "DryRun", run: ActiveRun, task: Any, result: TaskResult, inputs: TaskInputs) -> None:
        self._dry_run, self._clock, self._inputs = dry_run, dry_run.clock, inputs
        self.run, self.task, self.result = run, task, result
        self._errors: list[BaseException] = []
        """What ended each try."""

    def execute(self) -> None:
        """Fill in the result."""
        dry_run, result, began = self._dry_run, self.result, real_monotonic()
        with Patches() as patches:
            self._set_up(patches)
            try:
                with dry_run.watchdog.enforcing(self.limit):
                    outcome = self._attempts()
            except (NotRun, TimeLimitExceeded) as stop:
                outcome = Outcome("failed", stop)
            result.log = self._capture.text()
            # A retry often trips over what the first try left behind, so the first error is the cause.
            error = next(iter(self._errors), outcome.error) if outcome.state in _FAILED else None
            result.state = "failed" if error else "skipped" if outcome.state == "skipped" else "success"
            self.evidence.conclude(result, error, self.obstacle(error))
            stubbed = self.evidence.recording.programs.stubs_used()
        if stubbed:
            result.stubbed, result.touches = True, [*result.touches, *dry_run.stubs.write(self.task, stubbed)]
            result.notes.append(f"stubbed {', '.join(stubbed)}")
        self.evidence.add_activity(result)
        result.seconds = real_monotonic() - began
        if result.failure and dry_run.request.pdb and error:
            import pdb

            print(f"{result.task} failed: {result.reason}")
            pdb.post_mortem(error.__traceback__)

    def obstacle(self, error: BaseException | None) -> Obstacle | None:
        """Return why the task counts as not run, if it does."""
        obstacle = self.evidence.obstacle(error)
        return NEVER_MET if error and not obstacle and self._waited_in_vain(error) else obstacle

    def _set_up(self, patches: Patches) -> None:
        dry_run, runtime, task = self._dry_run, self._dry_run.runtime, self.task
        keep_process_state(patches)
        self._capture = Capture()
        patches.callback(self._capture.close)
        self.evidence = TaskEvidence(runtime, self.run, task, self._inputs, dry_run.lineage, patches)
        recording = self.evidence.recording
        recording.programs.stubs = dry_run.stubs.programs
        self.limit = TimeLimit(runtime.settings.limits.task_seconds, recording.programs)
        self._polling = PollingLimits(recording.activity)
        if base_named(task, "BaseSensorOperator"):
            self._polling.polling = True
            self._polling.timeout = getattr(task, "timeout", None) or self._polling.timeout
        patches.set(self._clock, "stretch", self._polling.stretch)
        patches.set(self._clock, "is_busy", recording.programs.running)
        patches.wrap(cmd.Cmd, "cmdloop", self._prompt)
        adapt_operator(task, patches, self.evidence.assume_packages, assume=dry_run.request.assume)
        dry_run.links.adapt_sensor(self.run, task, patches)

    def _prompt(self, loop: Callable[..., None], debugger: cmd.Cmd, *args: Any) -> None:
        """Let a debugger take its time, on the screen. pytest gives it the screen itself, unless run with `-s`."""
        self.limit.cancel()
        if debugger.stdout is self._capture.stream:
            self._capture.release()
            debugger.stdout, debugger.use_rawinput = sys.__stdout__ or sys.stdout, False
        loop(debugger, *args)

    def _attempts(self) -> Outcome:
        attempt = Attempt(self.task, self.result.map_index, 1, self._clock.now())
        trigger_error = None
        while True:
            self.result.tries = attempt.try_number
            outcome = self._start(attempt)
            if isinstance(outcome.error, KeyboardInterrupt | MissingTargetError):
                raise outcome.error
            if outcome.deferral:
                attempt, trigger_error, ended = self._resume(attempt, outcome.deferral)
                if ended:
                    return ended
            elif outcome.reschedule_date:
                pause = max(0, (outcome.reschedule_date - self._clock.now()).total_seconds())
                self._polling.polling = True
                self._clock.advance(self._polling.stretch(pause))
                attempt = replace(attempt, reschedules=attempt.reschedules + 1, resumption=None)
            elif outcome.state in _FAILED:
                outcome.error = trigger_error or outcome.error or RuntimeError("Airflow marked the task as failed")
                self._errors.append(outcome.error)
                if outcome.state == "failed" or self.limit.exceeded or self.obstacle(outcome.error):
                    return outcome
                attempt, trigger_error = self._retry(attempt, outcome.error), None
            else:
                return outcome

    def _start(self, attempt: Attempt) -> Outcome:
        try:
            deferral = None if attempt.resumption else initial_deferral(self.task)
        except Exception as error:
            return Outcome("failed", error)
        if deferral:
            return Outcome("deferred", deferral=deferral)
        with self._dry_run.memory.restored(self.run.loaded.module, self.task):
            return self._dry_run.executor.attempt(self.run, attempt)

    def _resume(self, attempt: Attempt, deferral: Deferral) -> tuple[Attempt, BaseException | None, Outcome | None]:
        self._polling.polling = True
        resumption, event, error = await_trigger(deferral, self._clock)
        ended = None
        # With `end_from_trigger`, the event carries the final state.
        if state := getattr(event, "task_instance_state", None):
            for key, value in (event.xcoms or {}).items():
                self._dry_run.executor.push(self.run, self.task, attempt.map_index, key, value)
            ended = Outcome(state.value, RuntimeError("its trigger ended it as failed") if state == "failed" else None)
        return replace(attempt, resumption=resumption), error, ended

    def _retry(self, attempt: Attempt, error: BaseException) -> Attempt:
        failure = self._dry_run.runtime.code.failure(error, self.run.loaded.location(self.run.dag))
        self._capture.note(f"Try {attempt.try_number} failed with {failure.summary}")
        self._clock.advance(self.task.retry_delay.total_seconds())
        recent = [repr(error) for error in self._errors[-_SAME_FAILURES:]]
        stuck = recent.count(repr(error)) == _SAME_FAILURES
        following = self.task.retries + 1 if stuck else attempt.try_number + 1
        return Attempt(self.task, attempt.map_index, following, self._clock.now())

    def _waited_in_vain(self, error: BaseException) -> bool:
        if self.limit.exceeded:
            return self._polling.sleeps > _POLLING_SLEEPS
        if type(error).__name__ == "LoopMaxIterationsExceeded":
            return bool(self.evidence.recording.activity.touches) or has_read_data(self.run, self.task)
        timed_out = type(error).__name__ in _TIMEOUTS or TRIGGER_TIMEOUT in str(error)
        # The clock alone decides these, so a scheduled run would time out too.
        certain = base_named(self.task, *_TIME_SENSORS) and self.run.plan.kind == "scheduled"
        return timed_out and self._polling.polling and not certain
