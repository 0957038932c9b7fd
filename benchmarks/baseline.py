"""Time one of the default calls with release 0.1.0, taken from this clone's history."""

import json
import subprocess
import sys
from pathlib import Path

COMMIT = "10940be"
ROOT = Path(__file__).parents[1]


def checked_out():
    """Unpack the release inside git's own folder, where its compiled kernels can stay."""
    place = ["git", "rev-parse", "--git-path", "shrinkstats-0.1.0"]
    folder = ROOT / subprocess.check_output(place, cwd=ROOT, text=True).strip()
    if not (folder / "shrinkstats").exists():
        archive = subprocess.check_output(["git", "archive", COMMIT, "shrinkstats"], cwd=ROOT)
        folder.mkdir(exist_ok=True)
        subprocess.run(["tar", "-x", "-C", folder], input=archive, check=True)
    return folder


if __name__ == "__main__":
    try:
        sys.path[:1] = [str(checked_out()), str(ROOT)]
    except subprocess.CalledProcessError:
        sys.exit(3)  # no history, as in the source distribution
    from benchmarks.harness import best_time
    from benchmarks.jobs_defaults import JOBS

    contest = next(job for job in JOBS if job.name == sys.argv[2]).make()
    seconds, answer = best_time(contest.ours)
    if contest.times_itself:
        seconds = answer
    print(json.dumps({"seconds": seconds, "answer": [float(answer)]}))
