"""resolve the lock of every stack and version on every kind of host, or show its refusal"""

import argparse
import sys
import tempfile

from ansible_collections.gpufleet.stack.plugins.module_utils.common.schema import StackPlan
from ansible_collections.gpufleet.stack.plugins.module_utils.prefix import micromamba
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs import mirrors, user_stacks
from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks.locker import Locker
from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks.store import LockStore
from ansible_collections.gpufleet.stack.plugins.plugin_utils.solver import support_matrix

from ..output import results
from . import _options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _options.add_json(parser)
    parser.add_argument("--no-resolve", action="store_true", help="only plan, which needs no network")
    parser.add_argument("--source", action="append", help="where torch may come from: pypi, pytorch (default: both)")
    parser.add_argument("--stack-file", action="append", default=[], metavar="FILE", help="a stack of your own")
    _options.add_mirrors(parser)


def run(options: argparse.Namespace) -> int:
    facts, sources = user_stacks.load(options.stack_file), _options.sources(options)
    with tempfile.TemporaryDirectory(prefix="gpufleet-") as folder:
        locker = Locker(LockStore(folder), mirrors.parse(_options.mirrors(options)))

        def resolve(stack: StackPlan) -> int:
            lock, made = locker.stack(stack)
            assert lock is not None
            if made:
                print(f"resolved {locker.path(stack).stem}", file=sys.stderr)
            return len(lock["wheels"]) + len(micromamba.packages_of(lock))

        cells = list(support_matrix.cells(facts, sources, None if options.no_resolve else resolve))
    failed = [cell for cell in cells if cell["status"] == "failed"]
    if options.json:
        results.print_json(cells=cells)
    else:
        print(support_matrix.markdown(cells), end="")
        for cell in failed:
            print(f"{cell['stack']} on {cell['host']}: {cell['error']}", file=sys.stderr)
    return results.FAILED if failed else results.DONE
