"""Runs snippets in a sandbox that is set up as a worker's or as pytest's is, and prints what became of each."""

import json
import os
import subprocess
import sys
from contextlib import nullcontext
from pathlib import Path

from dagtest.fakes import Fakes
from dagtest.sandbox import Sandbox


def sh(command, **options):
    done = subprocess.run(["bash", "-c", command], capture_output=True, text=True, timeout=30, **options)
    if done.returncode:
        raise RuntimeError(f"exit code {done.returncode}: {done.stderr}")
    return done.stdout.strip()


def attempt(sandbox, fakes, code, names, *, watched):
    scope = {"os": os, "sh": sh, "Path": Path, "fakes": fakes, "sandbox": sandbox, "value": None} | names
    error = None
    with fakes.task(), sandbox.watch() if watched else nullcontext([]) as blocked:
        try:
            exec(code, scope)
        except BaseException as caught:
            error = f"{type(caught).__name__}: {caught}"
    return {"value": scope["value"], "error": error, "blocked": blocked}


def main(job):
    names = job["names"]
    sandbox = Sandbox(Path(job["scratch"]), Path(names["REPO"]))
    if not job["in_thread"]:
        sandbox.isolate()
    fakes = Fakes(None)

    def attempt_all():
        watched = {name: attempt(sandbox, fakes, code, names, watched=True) for name, code in job["watched"].items()}
        raw = {name: attempt(sandbox, fakes, code, names, watched=False) for name, code in job["raw"].items()}
        return {"watched": watched, "raw": raw}

    with sandbox.entered(fakes.environment()):
        if not job["in_thread"]:
            sandbox.confine(fakes.ports)
        with fakes.connected():
            outcomes = sandbox.call(attempt_all, fakes.ports) if job["in_thread"] else attempt_all()
    return outcomes | {"caller_is_free": is_free(names["FREE"])}


def is_free(path):
    try:
        Path(path).write_text("written afterwards")
    except OSError:
        return False
    return True


if __name__ == "__main__":
    print(json.dumps(main(json.load(sys.stdin))))
