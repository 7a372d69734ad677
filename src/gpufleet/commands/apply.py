"""probe, plan, install and verify"""

import argparse
from pathlib import Path

from ansible_collections.gpufleet.stack.plugins.plugin_utils.common.errors import InputError
from ansible_collections.gpufleet.stack.plugins.plugin_utils.delivery import bundle
from ansible_collections.gpufleet.stack.plugins.plugin_utils.solver import plan_text

from ..output import results
from ..runner import playbook
from . import _options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _options.add_json(parser)
    parser.add_argument("--bundle", metavar="FILE", help="install from this file of `gpufleet bundle`, with no network")
    parser.add_argument("--sha256", metavar="HASH", help="the SHA-256 that the bundle must have")
    _options.add_request(parser)
    _options.add_hosts(parser)


def run(options: argparse.Namespace) -> int:
    hosts = playbook.run(options, "site.yml", {**_options.request_variables(options), **_bundle(options)})
    return results.finish(hosts, options, plan_text.plans(hosts) if options.check else None)


def _bundle(options: argparse.Namespace) -> dict[str, str]:
    """Return the bundle's variables.

    It is checked here, so that a damaged one is one error and not one for each host.
    """
    if options.bundle is None:
        if options.sha256 is not None:
            raise InputError("--sha256 goes with --bundle; name the file")
        return {}
    path = Path(options.bundle).expanduser().absolute()
    try:
        with path.open("rb") as file:
            return {"gpufleet_bundle": str(path), "gpufleet_bundle_sha256": bundle.check(path, file, options.sha256)}
    except OSError as error:
        raise InputError(f"cannot read the bundle {path}: {error.strerror}; give --bundle a file") from None
