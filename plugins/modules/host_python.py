"""Documentation of the action plugin of the same name."""

DOCUMENTATION = """
module: host_python
short_description: Find a Python that Ansible accepts on a host, or bring one
version_added: 0.2.0
description:
  - Needs only a shell on the host. Where every Python is too old, or there is none, it installs conda-forge's 3.12 in
    C(PREFIX/python), with no root. The system's Python is not touched.
  - The controller downloads the packages, checks their hashes and sends them. They run on glibc 2.17 or later.
  - In the same call it checks the account's login shell, start-up files, home and temporary folder. See RV(variables).
author: ["gpufleet maintainers (!UNKNOWN)"]
options:
  prefix: {description: The host's folder., type: str, default: ~/.local/share/gpufleet}
  scratch:
    description: Leave the prefix alone, and put a Python that is needed into C(~/.ansible/tmp/gpufleet).
    type: bool
    default: false
  find:
    description: Whether to look for a Python. If false, only the account is checked.
    type: bool
    default: true
    version_added: 0.5.0
  conda_channel: {description: A mirror of conda-forge., type: str}
  lock_dir: {description: The controller's lock folder., type: path}
  cache_dir: {description: "The controller's cache. By default C(gpufleet_cache_dir).", type: path}
attributes:
  check_mode: {description: "Acts as with O(scratch), since nothing can be checked without a Python.", support: partial}
"""

EXAMPLES = """
- name: Find or bring a Python
  gpufleet.stack.host_python:
  register: python
"""

RETURN = """
interpreter:
  description: The value for C(ansible_python_interpreter), or null where Ansible finds a fitting one itself.
  returned: success
  type: str
variables:
  description: The connection variables that this host needs and that you have not set, the interpreter among them.
  returned: success
  type: dict
  sample: {ansible_shell_type: gpufleet.stack.portable_sh, ansible_gpufleet_tmpdir: /var/tmp}
  version_added: 0.5.0
"""
