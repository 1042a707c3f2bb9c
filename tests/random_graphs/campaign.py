"""Deals the builds of a hunt out to processes, and tells of each fault as it comes."""

import contextlib
from concurrent.futures import FIRST_COMPLETED, ProcessPoolExecutor, wait

from random_graphs.hunting import Tally, hunt, save
from random_graphs.running import OutOfTime
from random_graphs.shrinking import shrink


def plan(checkers, first, graphs):
    """The name and the seeds of each build. Configurations take turns, so any end is a fair one."""
    whole = sum(checker.configuration.share for checker in checkers.values())
    builds, passed, start = [], 0, first
    for name, checker in checkers.items():
        passed += checker.configuration.share
        seeds = range(start, start := first + round(graphs * passed / whole))
        batch = checker.configuration.batch
        builds += [
            (i / len(seeds), name, seeds[i : i + batch]) for i in range(0, len(seeds), batch)
        ]
    return [(name, seeds) for _, name, seeds in sorted(builds, key=lambda build: build[0])]


def _shrink_and_save(checker, fault, folder):
    fault = shrink(checker, fault)
    save(checker, fault, folder)
    print(f"{folder} is shrunk to {len(fault.graph.model.graph.node)} nodes", flush=True)
    return Tally()


class Campaign(contextlib.AbstractContextManager):
    def __init__(self, checkers, jobs, output, most_shrunk):
        self._checkers, self._jobs, self._output = checkers, jobs, output
        self._shrinks_left = most_shrunk
        self._pool = ProcessPoolExecutor(jobs)
        self._running = {}  # The name of each job's configuration.
        self._tallies = {}
        self._has_time = True

    def __exit__(self, *exception):
        self._pool.shutdown(cancel_futures=True)

    def usable(self):
        """The checkers that can run on this machine. It names the others."""
        trials = {name: self._pool.submit(each.obstacle) for name, each in self._checkers.items()}
        found = {}
        for name, trial in trials.items():
            with contextlib.suppress(OutOfTime):
                if obstacle := trial.result():
                    print(f"{name} cannot run here: {obstacle}")
                else:
                    found[name] = self._checkers[name]
        return found

    def run(self, builds):
        """Gives the tally of each configuration."""
        for name, seeds in builds:
            while len(self._running) >= self._jobs:
                self._collect()
            if not self._has_time:
                break
            self._running[self._pool.submit(hunt, self._checkers[name], seeds)] = name
        while self._running:
            self._collect()
        return {name: self._tallies[name] for name in self._checkers if name in self._tallies}

    def _collect(self):
        for job in wait(self._running, return_when=FIRST_COMPLETED).done:
            name = self._running.pop(job)
            try:
                tally = job.result()
            except OutOfTime:
                self._has_time = False
                continue
            self._tallies[name] = self._tallies.get(name, Tally()) + tally
            for fault in tally.faults:
                self._report(name, fault)

    def _report(self, name, fault):
        checker, folder = self._checkers[name], self._output / f"{name}-{fault.graph.name}"
        print(f"{name}: {fault}\n  see {folder / 'fault.txt'}")
        save(checker, fault, folder)
        if self._shrinks_left > 0:
            self._shrinks_left -= 1
            self._running[self._pool.submit(_shrink_and_save, checker, fault, folder)] = name
