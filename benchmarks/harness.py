"""Time a job through shrinkstats and through its peers, and check that the answers agree.

A ``jobs_*.py`` module lists its jobs in ``JOBS``.
"""

import json
import multiprocessing
import os
import shutil
import signal
import subprocess
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from numba.core.event import install_recorder
from threadpoolctl import threadpool_limits

HERE = Path(__file__).parent
SECONDS_PER_TIMING = 1.5
MOST_RUNS = 30
# In seconds: a slow peer keeps its threads, and one twice as slow is timed once.
SLOW = 3.0


class MissingPeerError(Exception):
    """The peer is not installed."""


@dataclass
class External:
    """A peer in a process of its own, which times itself.

    It is run as ``program script folder *arguments``. The folder holds each array as ``NAME.bin``
    (float64, by column) and their shapes in ``shapes.json``. The last line that it prints is
    ``{"seconds": best warm time, "answer": [...]}``; exit status 3 means a missing package.
    ``variable`` names the environment variable that can point to the program.
    """

    script: str
    arrays: dict
    arguments: tuple = ()
    program: str = "Rscript"
    variable: str = "RSCRIPT"

    def run(self):
        program = shutil.which(os.environ.get(self.variable, self.program))
        if program is None:
            raise MissingPeerError
        with tempfile.TemporaryDirectory() as folder:
            for name, array in self.arrays.items():
                np.asarray(array, dtype=float).T.tofile(Path(folder, f"{name}.bin"))
            shapes = {name: np.shape(array) for name, array in self.arrays.items()}
            Path(folder, "shapes.json").write_text(json.dumps(shapes))
            command = [program, str(HERE / self.script), folder, *map(str, self.arguments)]
            done = subprocess.run(command, capture_output=True, text=True, check=False)
        if done.returncode == 3:
            raise MissingPeerError
        if done.returncode:
            raise RuntimeError(f"{self.script} failed:\n{done.stderr}")
        reply = json.loads(done.stdout.strip().splitlines()[-1])
        return reply["seconds"], np.asarray(reply["answer"], dtype=float)


def relative_difference(ours, theirs):
    """Give the largest difference between two answers, relative to the size of ours."""
    ours, theirs = np.ravel(ours), np.ravel(theirs)
    return float(np.abs(ours - theirs).max() / np.abs(ours).max())


@dataclass
class Contest:
    """The calls to time, on data that are ready. Each returns its answer.

    ``distance(ours, theirs)`` says how far a peer's answer is from ours. ``design_bytes`` is the
    size of the design matrix, against which peak memory is judged. If ``times_itself``, our
    answer is the time. A peer is stopped after ``patience`` seconds.
    """

    ours: Callable
    peers: dict[str, Callable | External] = field(default_factory=dict)
    distance: Callable = relative_difference
    design_bytes: int = 0
    times_itself: bool = False
    patience: int = 30


@dataclass
class Job:
    """A named contest. ``target`` is a speed ratio to reach, and ``budget`` a time in seconds.

    Jobs in the group "targets" make up the headline geometric mean.
    """

    name: str
    make: Callable[[], Contest]
    target: float | None = None
    budget: float | None = None
    group: str = "targets"


def duration(seconds):
    return f"{seconds:.3g} s" if seconds >= 0.9995 else f"{1000 * seconds:.3g} ms"


def best_time(call):
    """Give the best of several warm runs, and the answer."""
    times = []
    while len(times) < 2 or (sum(times[1:]) < SECONDS_PER_TIMING and len(times) <= MOST_RUNS):
        with install_recorder("numba:compile") as compiled:
            start = time.perf_counter()
            answer = call()
            times.append(time.perf_counter() - start)
        if min(times) > 2 * SLOW and not compiled.buffer:
            break
    return min(times), answer


def peak_bytes(call):
    """Give the most memory that Python and NumPy take during a call."""
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def _run_peer(peer, sender):
    os.setsid()
    try:
        sender.send(time_peer(peer))
    except (MissingPeerError, ModuleNotFoundError):
        sender.send(None)


def peer_figures(peer, contest, answer):
    """Give a peer's time and distance, or the reason why there are none.

    The peer runs in a process group of its own, so that nothing of it outlives its turn.
    """
    context = multiprocessing.get_context("fork")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_run_peer, args=(peer, sender))
    process.start()
    sender.close()
    try:
        if not receiver.poll(contest.patience):
            return {"absent": f"stopped at {contest.patience} s"}
        timing = receiver.recv()
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        process.join()
    if timing is None:
        return {"absent": "missing"}
    return {"seconds": timing[0], "distance": contest.distance(answer, timing[1])}


def time_peer(peer):
    """Time a peer with its better thread setting."""
    if isinstance(peer, External):
        return peer.run()
    threaded = best_time(peer)
    if threaded[0] > SLOW:
        return threaded
    with threadpool_limits(1):
        return min(threaded, best_time(peer), key=lambda timing: timing[0])


def measure(job, with_peers=True):
    """Run one job, and return its figures."""
    contest = job.make()
    seconds, answer = best_time(contest.ours)
    if contest.times_itself:
        seconds = min(contest.ours() for _ in range(5))
    figures = {
        "job": job.name,
        "group": job.group,
        "target": job.target,
        "budget": job.budget,
        "seconds": seconds,
        "peak_bytes": peak_bytes(contest.ours),
        "design_bytes": contest.design_bytes,
        "peers": {},
    }
    for name, peer in contest.peers.items() if with_peers else ():
        figures["peers"][name] = peer_figures(peer, contest, answer)
    return figures
