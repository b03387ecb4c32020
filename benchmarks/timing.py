"""Clocks, cores and commands."""

import os
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

import numpy as np

ROOT = Path(__file__).parents[1]
RELEASE = "bdca4d2"  # 0.1.0
PEERS_PYTHON = ROOT / ".venv-bench/bin/python"
ENVIRONMENT = {key: value for key, value in os.environ.items() if "NUM_THREADS" not in key}
ENVIRONMENT["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


def cpu_seconds():
    """A clock of this process and the commands that it has finished."""
    return time.process_time() + sum(os.times()[2:4])


# `make bench CLOCK=cpu` suits a busy machine, and `ROUNDS=1` a short wait.
CLOCK = cpu_seconds if os.environ.get("CLOCK") == "cpu" else time.perf_counter
ROUNDS = int(os.environ.get("ROUNDS", "3"))


def median_time(work, most=5, budget=3.0, clock=time.perf_counter):
    """The median of as many runs as fit in `budget` seconds, and the last result."""
    times = []
    while len(times) < most and sum(times) < budget:
        start = clock()
        result = work()
        times.append(clock() - start)
    return median(times), result


def cpu_time(work):
    return median_time(work, clock=time.process_time)


def in_turns(*works, rounds=ROUNDS, clock=CLOCK):
    """Each work's times (works, rounds). They take turns, so a busy spell slows all of them."""
    turns = [[median_time(work, 1, clock=clock)[0] for work in works] for _ in range(rounds)]
    return np.transpose(turns)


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


def command(*words, cwd=None, env=None):
    done = subprocess.run(
        list(map(str, words)),
        cwd=cwd,
        env=ENVIRONMENT | (env or {}),
        capture_output=True,
        text=True,
    )
    if done.returncode:
        raise RuntimeError(done.stdout + done.stderr)
    return done.stdout


def release(folder):
    """The source of 0.1.0 in `folder`, and the variables under which commands run it."""
    folder.mkdir()
    command("git", "archive", "--output", archive := folder.with_suffix(".tar"), RELEASE, cwd=ROOT)
    command("tar", "-xf", archive, cwd=folder)
    # Hydra's help text fails a check that Python 3.14 added, and 0.1.0 starts Hydra in every stage.
    unchecked = "import argparse\nargparse._ActionsContainer._check_help = lambda *_: None\n"
    (folder / "src/sitecustomize.py").write_text(unchecked)
    command(sys.executable, "-m", "compileall", "-q", folder / "src")
    return {"PYTHONPATH": str(folder / "src")}


def with_peak(*words):
    """Seconds, and the most resident bytes that any one of the command's processes had."""
    import psutil

    start, peak = CLOCK(), 0
    process = psutil.Popen(list(map(str, words)), env=ENVIRONMENT, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        time.sleep(0.1)
        with suppress(psutil.Error, OSError, IndexError):
            for member in [process, *process.children(recursive=True)]:
                status = Path(f"/proc/{member.pid}/status").read_text()
                peak = max(peak, 1024 * int(status.split("VmHWM:")[1].split()[0]))
    if process.returncode:
        raise RuntimeError(f"{words} failed")
    return CLOCK() - start, peak


def show(work, ours, peer, theirs, note=""):
    """How many times as fast we are. Times are in seconds: one each, or one for each round."""
    _row(work, ours, peer, theirs, f"{np.median(np.divide(theirs, ours)):.1f}×", note)


def show_share(work, ours, peer, theirs, note=""):
    """As `show`, but with our time as a multiple of theirs."""
    _row(work, ours, peer, theirs, f"{np.median(np.divide(ours, theirs)):.2f} of its time", note)


def _row(work, ours, peer, theirs, ratio, note):
    cells = [work, f"{np.median(ours):.3g} s", f"{peer} {np.median(theirs):.3g} s", ratio, note]
    print("|", " | ".join(filter(None, cells)), "|", flush=True)
