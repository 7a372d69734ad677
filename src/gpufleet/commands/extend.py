"""make a personal environment on this machine: a shared one and your own packages, with no root"""

import argparse
import sys
from pathlib import Path

from ansible_collections.gpufleet.stack.plugins.plugin_utils.common.errors import InputError, NoSolutionError
from ansible_collections.gpufleet.stack.plugins.plugin_utils.common.paths import default_cache, default_locks
from ansible_collections.gpufleet.stack.plugins.plugin_utils.common.text import printable
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs import mirrors, requirements_txt

from ..output import results
from . import _options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", type=Path, metavar="FOLDER", help="where it is, or is to be")
    parser.add_argument("packages", nargs="*", metavar="PACKAGE", help="to add to those that it has, such as peft")
    parser.add_argument("--from", dest="shared", type=Path, metavar="ENV", help="the shared one, as PREFIX/envs/NAME")
    parser.add_argument("-r", "--requirements", action="append", metavar="FILE", help="a file of more packages")
    parser.add_argument("--without", action="append", default=[], metavar="PACKAGE", help="one that you added before")
    _options.add_json(parser)
    _options.add_mirrors(parser)


def run(options: argparse.Namespace) -> int:
    # The resolvers are slow to import.
    from ansible_collections.gpufleet.stack.plugins.plugin_utils.envs import personal
    from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks.fitting.fitter import Fitter
    from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks.locker import Locker
    from ansible_collections.gpufleet.stack.plugins.plugin_utils.locks.store import LockStore

    folder = options.folder.expanduser().absolute()
    record = personal.record_of(folder)
    if not (options.shared or record):
        raise InputError(f"{folder} is new; name the shared environment to start from with --from")
    shared = personal.Shared.at(Path(options.shared or record["shared"]).expanduser().absolute())
    new = requirements_txt.parse(options.packages, options.requirements, Path()).packages
    packages = personal.wanted(folder, record, new, options.without)
    fitter = Fitter(Locker(LockStore(default_locks()), mirrors.parse(_options.mirrors(options))), default_cache())
    try:
        additions = personal.resolve(shared, packages, record, fitter)
    except NoSolutionError as error:
        print(printable(f"gpufleet: refused: {error}"), file=sys.stderr)
        return results.REFUSED
    verified = personal.build(folder, shared, packages, additions, fitter)
    added = {row["name"]: row["version"] for row in additions.rows}
    if options.json:
        results.print_json(path=str(folder), shared=str(shared.generation), added=added, warnings=additions.warnings)
        return results.DONE
    listing = ", ".join(f"{name} {version}" for name, version in added.items()) or "nothing"
    lines = [f"{folder} adds {listing} to {shared.generation}; {verified}"]
    lines += [*(f"warning: {warning}" for warning in additions.warnings), f"To use it: . {folder}/bin/activate"]
    print(printable("\n".join(lines)))
    return results.DONE
