"""Plans for described machines whose packages have to be resolved and judged."""

import argparse
from collections.abc import Callable, Mapping, Sequence
from functools import cache

from ansible_collections.gpufleet.stack.plugins.module_utils.common.schema import ConflictRow, HostPlan, Lock
from ansible_collections.gpufleet.stack.plugins.plugin_utils.catalogue.records import Catalogue
from ansible_collections.gpufleet.stack.plugins.plugin_utils.common.paths import default_cache, default_locks
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs import mirrors
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs.host import Host
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs.projects import reader
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs.request import Request
from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks import fits
from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks.fitting.fitter import Fitter
from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks.locker import Locker
from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks.package_index import index_answers
from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks.store import LockStore
from ansible_collections.gpufleet.stack.plugins.plugin_utils.solver import solver
from ansible_collections.gpufleet.stack.plugins.plugin_utils.solver.rules import Problem

from . import _options


class DescribedFits:
    def __init__(self, options: argparse.Namespace) -> None:
        network = mirrors.parse(_options.mirrors(options))
        self._resolved: dict[str, Lock] = {}
        self.locker = Locker(LockStore(default_locks()), network, once=self._once)
        self._fitter = Fitter(self.locker, default_cache())
        self._pytorch_answers = cache(lambda: any(map(index_answers, network.mirrors("pytorch"))))

    def solve(
        self,
        host: Host,
        requests: Sequence[Request],
        sources: Sequence[str],
        catalogue: Catalogue,
        held: Mapping[str, Mapping[str, str]],
    ) -> HostPlan:
        read = [reader.read(each, host.machine, None, self._fitter.trees.metadata, here=True) for each in requests]
        return solver.solve(host, read, sources, catalogue, held, fit=self._fitted)

    def _once(self, name: str, resolve: Callable[[], Lock]) -> Lock:
        if name not in self._resolved:
            self._resolved[name] = resolve()
        return self._resolved[name]

    def _fitted(self, problem: Problem) -> Problem | list[ConflictRow]:
        if not fits.has_own_packages(problem.request, problem.catalogue):
            return problem
        answer = self._fitter.fit(fits.with_sources_that_answer(problem, self._pytorch_answers))
        return answer if isinstance(answer, list) else fits.with_fit(problem, answer)
