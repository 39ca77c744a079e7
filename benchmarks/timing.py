"""Timing commands."""

import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

import psutil

Work = Callable[[], object]

NO_PLUGINS = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}
PYTEST = ("pytest", "-q", "-p", "no:cacheprovider")
PYTEST_WITH_DAGTEST = (*PYTEST, "-p", "dagtest.pytest_plugin")


def command(
    folder: Path, *words: str | Path, environ: Mapping[str, str] | None = None, codes: Sequence[int] = (0,)
) -> Work:
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"

    def run() -> str:
        done = subprocess.run(
            words, cwd=folder, env={**os.environ, "PATH": path, **(environ or {})}, capture_output=True
        )
        if done.returncode not in codes:
            raise SystemExit(f"{words} failed:\n{(done.stdout + done.stderr).decode()[-3000:]}")
        return done.stdout.decode()

    return run


def medians(works: Sequence[Work], rounds: int, warm_up: bool = True) -> list[float]:
    """Take turns, so that a slow minute falls on all alike. The warm-up, which fills caches, is not counted."""
    seconds: list[list[float]] = [[] for _ in works]
    for _ in range(rounds + warm_up):
        for work, times in zip(works, seconds, strict=True):
            start = time.perf_counter()
            work()
            times.append(time.perf_counter() - start)
    return [statistics.median(times[warm_up:]) for times in seconds]


def wall_and_cpu_seconds(work: Work) -> tuple[float, float]:
    """The CPU time is the whole machine's, as that of killed workers is credited to nobody."""

    def readings() -> tuple[float, float]:
        cpu = psutil.cpu_times()
        return time.perf_counter(), cpu.user + cpu.nice + cpu.system

    start = readings()
    work()
    end = readings()
    return end[0] - start[0], end[1] - start[1]


def commit_all(root: Path) -> None:
    for words in (("init", "-q"), ("add", "."), ("-c", "user.name=-", "-c", "user.email=-", "commit", "-m", "-")):
        command(root, "git", *words)()


@contextmanager
def daemon(root: Path) -> Iterator[None]:
    command(root, "dagtest", "daemon", "start")()
    try:
        yield
    finally:
        command(root, "dagtest", "daemon", "stop")()


def edit(file: Path) -> None:
    with file.open("a") as stream:
        stream.write(f"# {time.time_ns()}\n")


@contextmanager
def watching(root: Path, file: Path) -> Iterator[Work]:
    """Gives the work of saving a file and waiting for the report."""
    words = [str(Path(sys.executable).with_name("dagtest")), "check", "--watch"]
    with daemon(root), subprocess.Popen(words, cwd=root, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:

        def save() -> None:
            edit(file)
            assert process.stdout
            assert b"0 errors" in process.stdout.readline()

        assert process.stdout
        process.stdout.readline()
        try:
            yield save
        finally:
            process.terminate()


def seconds_and_peak_mb(root: Path, *arguments: str) -> tuple[float, float]:
    """The peak is of the command and all of its workers, with shared pages counted once."""
    start, peak = time.perf_counter(), 0
    process = psutil.Popen([Path(sys.executable).with_name("dagtest"), *arguments], cwd=root, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, sum(each.memory_full_info().pss for each in (process, *process.children(recursive=True))))
        with suppress(psutil.TimeoutExpired):
            process.wait(0.5)
    return time.perf_counter() - start, peak / 2**20
