"""The spelling of values, as Ansible's own loader reads them, and the checks that rest on it."""

import pytest
from ansible.parsing.dataloader import DataLoader
from ansible.parsing.vault import VaultLib, VaultSecret
from ansible_collections.gpufleet.stack.plugins.plugin_utils.action.spelling import Spelling
from ansible_collections.gpufleet.stack.plugins.plugin_utils.common.errors import InputError
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs import variable_names, variable_values
from support import files


@pytest.fixture
def load(tmp_path):
    def load(text, name="all.yml"):
        loader = DataLoader()
        loader.set_vault_secrets([("default", VaultSecret(b"word"))])
        return loader.load_from_file(str(files(tmp_path, {name: text}) / name)), Spelling(loader, print)

    return load


@pytest.mark.parametrize(
    ("text", "typed"),
    [
        ("{a: 9.10, b: 9.1}", {"a": "9.10", "b": "9.1"}),
        ("\ufeffa: 9.10 # not 9.1\r\nb: [9.1,9.10]\r\n", {"a": "9.10", "b": ["9.1", "9.10"]}),
        ("a: &v1 2.10\nb: *v1", {"a": "2.10", "b": "2.10"}),
        ("# é\u2028\n{é: 0123456, b: 1:30, c: 1.0e+5, d: 0}", {"é": "0123456", "b": "1:30", "c": "1.0e+5", "d": "0"}),
        ("as_of: 2025-08-15\ndocker: yes", {"as_of": "2025-08-15", "docker": True}),
        ("environment:\n  'A': Off\n  B: no\n  C: False", {"environment": {"A": "Off", "B": "no", "C": "False"}}),
        ('{"a": 9.10, "b": "9.1", "c": 12.4}', {"a": "9.10", "b": "9.1", "c": "12.4"}),
        ('{"a": 9.10, "b": 9.1}', {"a": 9.1, "b": 9.1}),  # of JSON, Ansible notes no more than the file
    ],
)
def test_numbers_are_restored_where_their_spelling_is_certain(load, text, typed):
    values, spelling = load(text)
    assert spelling.restored(values) == typed


def test_a_vault_keeps_its_spelling(load):
    values, spelling = load(VaultLib().encrypt("cudnn: 9.10", VaultSecret(b"word")))
    assert spelling.restored(values) == {"cudnn": "9.10"}


def test_a_file_that_has_changed_since_gives_no_spelling(load, tmp_path):
    values, spelling = load("cudnn: 9.10")
    files(tmp_path, {"all.yml": "cudnn: 8.90"})
    assert spelling.of_number(values["cudnn"]) is None


def check(values, spelling):
    for name, value in values.items():
        variable_values.check(name, value, variable_names.declared()[name], spelling)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("cudnn_version: 9.10", '"9.10"'),
        ("cudnn_cuda: 12.10", '"12.10"'),
        ("cuda_toolkit_link: 12.10", '"12.10"'),
        ("cuda_toolkit_versions: 12.4", "must be a list"),
        ("cuda_toolkit_versions:\n- 12.4\n-", "has an empty item"),
        ("apex_build_commit: 0123456", '"0123456"'),
        ("apex_build_commit: 1234.5e+10", r'"1234.5e\+10"'),
        ("gpufleet_driver: 535.100", '"535.100"'),
        ("gpufleet_group: 0100", '"0100"'),
        ("gpufleet_group: [staff]", "not a list"),
        ("gpufleet_lock_dir: off", "booleans"),
        ("gpufleet_prefix:", "is empty"),
        ("gpufleet_conda_channel: yes", "booleans"),
        ("gpufleet_no_proxy: [localhost, 10.10]", '"10.10"'),
        ("gpufleet_git_mirrors: {'https://example.org/': }", "a mirror in gpufleet_git_mirrors is empty"),
        ("gpufleet_gpus: no", "booleans"),
        ("gpu_verify_stacks: [2.10]", '"2.10"'),
        ("nvidia_driver_branch: 535.183.01", "a branch such as 535"),
        ("nvidia_driver_branch: yes", "a branch such as 535"),
        ("nvidia_driver_batch_size: 010", "octal number 8"),
        ("nvidia_driver_kernel: 5.10", '"5.10"'),
        ("nccl_tuning_settings: {NCCL_IB_HCA: [mlx5_0, mlx5_1]}", "takes one value"),
    ],
)
def test_a_value_that_yaml_has_changed_is_refused(load, text, message):
    with pytest.raises(InputError, match=message):
        check(*load(text))


def test_values_that_lose_nothing_pass_and_doubtful_ones_get_a_warning(load):
    values, spelling = load("""
        cuda_toolkit_versions: [11.8, 12.0, "{{ more }}"]
        cuda_toolkit_link: 12.4.1
        gpufleet_proxy: false
        gpufleet_pypi_index: false
        apex_build_commit: 1234567
        gpufleet_driver: 535
        gpufleet_gpus: [8.0, 4090]
        gpufleet_lock_dir: "locks # ours"
        gpufleet_group:
        nvidia_driver_branch: "535"
        gpu_verify_timeout: 10:00
        gpufleet_install_environment: {JOBS: 4, QUIET: true, COLOUR: off, TOKEN: , CUDA: 12.10}
    """)
    check(values, spelling)
    warnings = [text for name, value in values.items() for text in variable_values.warnings(name, value, spelling)]
    assert [text.split()[0] for text in warnings] == ["cuda_toolkit_link", "COLOUR", "TOKEN", "CUDA"]
