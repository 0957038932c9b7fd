"""Run the benchmarks, and print their results as Markdown tables."""

import argparse
import importlib
import itertools
import json
import re
import sys
from pathlib import Path

import numpy as np
from tabulate import tabulate

from benchmarks.harness import HERE, duration, measure


def speed_ratio(figures):
    times = [peer["seconds"] for peer in figures["peers"].values() if "seconds" in peer]
    return min(times) / figures["seconds"] if times else None


def cells(figures):
    """Describe one job, with its peers from the fastest."""
    ratio, peak = speed_ratio(figures), figures["peak_bytes"]
    peers = sorted(figures["peers"].items(), key=lambda p: p[1].get("seconds", np.inf))
    goal = ""
    if figures["target"] and ratio:
        goal = f"{figures['target']:g}×" + " (missed)" * (ratio < figures["target"])
    elif figures["budget"]:
        goal = duration(figures["budget"]) + " (missed)" * (figures["seconds"] > figures["budget"])
    share = f" ({peak / figures['design_bytes']:.1f}×)" if figures["design_bytes"] > 1e7 else ""
    return {
        "Job": figures["job"],
        "shrinkstats": duration(figures["seconds"]),
        "Ratio": f"{ratio:.1f}×" if ratio else "",
        "Goal": goal,
        "Peak": f"{peak / 1e6:.0f} MB{share}",
        "Peers: time (distance)": "; ".join(
            f"{name} {duration(peer['seconds'])} ({peer['distance']:.0e})"
            if "seconds" in peer
            else f"{name} {peer['absent']}"
            for name, peer in peers
        ),
    }


def report(results):
    for group, members in itertools.groupby(results, key=lambda figures: figures["group"]):
        members = list(members)
        rows = [cells(figures) for figures in members]
        used = [name for name in rows[0] if any(row[name] for row in rows)]
        table = [[row[name] for name in used] for row in rows]
        print(f"\n### {group}\n\n{tabulate(table, used, 'github', disable_numparse=True)}")
        if ratios := list(filter(None, map(speed_ratio, members))):
            mean = np.exp(np.mean(np.log(ratios)))
            print(f"\nGeometric mean of the {len(ratios)} ratios: {mean:.1f}×.")


def main():
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("pattern", nargs="?", default="", help="match against 'group: job'")
    parser.add_argument("--no-peers", action="store_true", help="time shrinkstats alone")
    parser.add_argument("--json", type=Path, help="also write the figures to this file")
    arguments = parser.parse_args()
    modules = [
        importlib.import_module(f"benchmarks.{p.stem}") for p in sorted(HERE.glob("jobs_*.py"))
    ]
    jobs = [job for module in modules for job in module.JOBS]
    results = []
    for job in sorted(jobs, key=lambda job: (job.group != "targets", job.group)):
        if re.search(arguments.pattern, f"{job.group}: {job.name}"):
            results.append(measure(job, not arguments.no_peers))
            print(" | ".join(cells(results[-1]).values()), file=sys.stderr)
            if arguments.json:
                arguments.json.write_text(json.dumps(results, indent=1))
    report(results)


if __name__ == "__main__":
    main()
