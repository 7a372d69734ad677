"""run real work in the installed environments"""

import argparse

from ansible_collections.gpufleet.stack.plugins.plugin_utils.catalogue import loader
from ansible_collections.gpufleet.stack.plugins.plugin_utils.common.errors import InputError
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs.request import listed

from ..output import results
from ..runner import playbook
from . import _options


def add_arguments(parser: argparse.ArgumentParser) -> None:
    _options.add_json(parser)
    parser.add_argument("--stack", action="append", help="verify this environment alone; may be repeated")
    parser.add_argument("--python", metavar="PATH", help="verify the torch of any interpreter on the host")
    parser.add_argument("--require-gpu", action="store_true", help="fail where nothing can run on a GPU")
    parser.add_argument("--train", action="store_true", help="also run each stack's short training, on all the GPUs")
    _options.add_hosts(parser)


def run(options: argparse.Namespace) -> int:
    if options.check:
        raise InputError("verify runs real work, so it has no check mode; leave out --check")
    names = [name.partition("==")[0] for name in listed(",".join(options.stack or ()))]
    variables = {
        "gpu_verify_stacks": [name.lower() if name.lower() in loader.load().stacks else name for name in names],
        "gpu_verify_train": options.train,
        "gpu_verify_python": options.python,
        "gpu_verify_require_gpu": options.require_gpu,
    }
    return results.finish(playbook.run(options, "verify.yml", variables), options)
