"""Clocks, cores and commands."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path

ROOT = Path(__file__).parents[1]
PEERS_PYTHON = ROOT / ".venv-bench/bin/python"
ENVIRONMENT = {key: value for key, value in os.environ.items() if "NUM_THREADS" not in key}
ENVIRONMENT["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


def best_time(work, most=5, budget=3.0):
    """The fastest of a few runs, and the last result."""
    times = []
    while len(times) < most and sum(times) < budget:
        start = time.perf_counter()
        result = work()
        times.append(time.perf_counter() - start)
    return min(times), result


def in_turns(*works, rounds):
    """The fastest run of each. They take turns, so that a busy spell slows all of them."""
    turns = [[best_time(work, 1)[0] for work in works] for _ in range(rounds)]
    return [min(times) for times in zip(*turns, strict=True)]


@contextmanager
def one_core():
    """For this process and those that it starts."""
    from logitlab.blocks import cores

    before = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(before)})
    cores.cache_clear()
    try:
        yield
    finally:
        os.sched_setaffinity(0, before)
        cores.cache_clear()


def command(*words, cwd=None):
    done = subprocess.run(
        list(map(str, words)), cwd=cwd, env=ENVIRONMENT, capture_output=True, text=True
    )
    if done.returncode:
        raise RuntimeError(done.stdout + done.stderr)
    return done.stdout


def with_peak(*words):
    """Seconds, and the most resident bytes that any one of the command's processes had."""
    import psutil

    start, peak = time.perf_counter(), 0
    process = psutil.Popen(list(map(str, words)), env=ENVIRONMENT, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        time.sleep(0.1)
        with suppress(psutil.Error, OSError, IndexError):
            for each in [process, *process.children(recursive=True)]:
                status = Path(f"/proc/{each.pid}/status").read_text()
                peak = max(peak, 1024 * int(status.split("VmHWM:")[1].split()[0]))
    if process.returncode:
        raise RuntimeError(f"{words} failed")
    return time.perf_counter() - start, peak


def show(work, ours, peer, theirs, note=""):
    print(
        f"| {work} | {ours:.3g} s | {peer} {theirs:.3g} s | {theirs / ours:.1f}× | {note}",
        flush=True,
    )
