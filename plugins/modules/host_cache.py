"""Show or prune a host's cache."""

from __future__ import annotations

DOCUMENTATION = """
module: host_cache
short_description: Show what the cache in a host's prefix holds, and prune it
version_added: 0.3.0
description: Waits for running builds, and removes only what gpufleet made. No environment needs the cache.
author: ["gpufleet maintainers (!UNKNOWN)"]
options:
  days: {description: Remove what was not used for this long., type: float}
  most_bytes: {description: Then remove the longest unused until this much is left., type: int}
  prefix: {description: The folder for environments., type: path, default: ~/.local/share/gpufleet}
attributes:
  check_mode: {description: Reports what would go., support: full}
"""

EXAMPLES = """
- name: Prune what was not used for a month
  gpufleet.stack.host_cache:
    days: 30
"""

RETURN = """
cache:
  description:
    - Its C(path), and by kind in C(kinds) the C(entries) and C(bytes) that stay, and the same as C(pruned_…).
    - C(pruned) lists the folders that went. C(left_alone) lists those that are named like gpufleet's and are not.
  returned: success
  type: dict
"""

from ansible.module_utils.basic import AnsibleModule

from ..module_utils.common.errors import HostError
from ..module_utils.fetch.cache_usage import survey
from ..module_utils.prefix.store import DEFAULT_PREFIX, Store


def main() -> None:
    module = AnsibleModule(
        argument_spec={
            "days": {"type": "float"},
            "most_bytes": {"type": "int"},
            "prefix": {"type": "path", "default": DEFAULT_PREFIX},
        },
        supports_check_mode=True,
    )
    params = module.params
    try:
        cache = survey(Store(params["prefix"]).cache, params["days"], params["most_bytes"], module.check_mode)
    except (HostError, OSError) as error:
        module.fail_json(msg=str(error))
    module.exit_json(changed=any(kind["pruned_entries"] for kind in cache["kinds"].values()), cache=cache)


if __name__ == "__main__":
    main()
