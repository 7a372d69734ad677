import pytest
from ansible_collections.gpufleet.stack.plugins.plugin_utils.common.errors import InputError
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs import mirrors, variable_names
from ansible_collections.gpufleet.stack.plugins.plugin_utils.inputs.request import parse_stacks
from support import CATALOGUE

GIT = {"name": "fairseq", "commit": "main"}


def one(entry):
    (request,) = parse_stacks([entry], CATALOGUE)
    return request


@pytest.mark.parametrize("stacks", [["verl==0.5.0", "Fairseq"], "verl == 0.5, fairseq", "[verl==0.5.0,fairseq]"])
def test_lists_as_people_write_them(stacks):
    assert [(r.name, r.version) for r in parse_stacks(stacks, CATALOGUE)] == [("verl", "0.5.0"), ("fairseq", None)]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ({"variant": "CU118"}, {"variant": "cu118"}),
        ({"cuda": 11.8}, {"variant": "cu118"}),
        ({"cuda": 12}, {"cuda": "12"}),
        ({"torch": "2.6.0+cu124"}, {"torch": "2.6.0", "variant": "cu124"}),
        ({"cudnn": 8.9, "torch": 2.2, "gcc": 11}, {"cudnn": "8.9", "torch": "2.2", "gcc": "11"}),
        ({"python": 3.10}, {"python": "3.10"}),
        ({"Dtype": "FP32"}, {"dtype": "float32"}),
    ],
)
def test_pins_as_people_write_them(typed, meant):
    assert one({"name": "pytorch", "pins": typed}).pins == meant


def test_shared_pins_go_where_they_belong_and_a_stacks_own_win():
    stacks = [{"name": "verl", "pins": {"python": "3.11"}}, "fairseq"]
    verl, fairseq = parse_stacks(stacks, CATALOGUE, {"python": "3.10", "rollout": "hf"})
    assert (verl.pins, fairseq.pins) == ({"python": "3.11", "rollout": "hf"}, {"python": "3.10"})


@pytest.mark.parametrize(
    ("typed", "url"),
    [("git@example.org:lab/x.git", "ssh://git@example.org/lab/x.git"), ("/srv/x.git", "file:///srv/x.git")],
)
def test_git_addresses(typed, url):
    assert one({**GIT, "git": typed}).git == url


@pytest.mark.parametrize(
    ("entry", "message"),
    [
        ("vrel", "did you mean 'verl'"),
        ("verl==0.5.1", "did you mean '0.5.0'"),
        ({"name": "verl", "pin": {}}, "did you mean 'pins'"),
        ({"name": "verl", "pins": {"trch": "2"}}, "did you mean 'torch'"),
        ({"name": "verl", "pins": {"dtype": "flaot32"}}, "did you mean 'float32'"),
        ({"name": "verl", "pins": {"variant": "cuu118"}}, "did you mean 'cu118'"),
        ({"name": "verl", "pins": {"torch": 2.10}}, "put it in quotes"),
        ({"name": "verl", "pins": {"torch": "new\nest"}}, "write it like 2.6.0"),
        ({"name": "verl", "pins": {"cuda": "12.4", "variant": "cu118"}}, "pinned to both"),
        ({"name": "verl", "pins": ["torch"]}, "must be a mapping"),
        ({"name": "verl", "extras": ["vlm"]}, "did you mean 'vllm'"),
        ({"name": "verl", "environment": {"A B": "1"}}, "cannot be an environment variable"),
        ({"name": "verl", "environment": {"PATH": "/opt/bin"}}, "belongs to activation"),
        ({"name": "verl", "editable": True}, "add `git: URL`"),
        ({"name": "verl", "git": "/srv/x", "commit": "main"}, "needs `version`"),
        ({**GIT, "git": "/srv/x", "commit": 1234567}, "in quotes"),
        ({**GIT, "git": "/srv/x", "commit": "--upload-pack=x"}, "needs `commit`"),
        ({**GIT, "git": "https://token@example.org/x"}, "holds credentials"),
        ({"version": "1"}, "has no `name`"),
        (None, "has an empty item"),
        ({"name": "verl==0.5.0", "version": "0.6.1"}, "both the versions"),
        ({"name": "pytorch", "pins": {"cudnn": 9.10}}, "cannot tell 9.1 from 9.10"),
        ({"name": "pytorch", "pins": {"cuda": "12.10"}}, "unknown cuda '12.10'"),
        ({"name": "pytorch", "pins": {"torch": None}}, "the pin torch is empty"),
        ({"name": "pytorch", "environment": {"HF_TOKEN": None}}, "HF_TOKEN in `environment` is empty"),
        ({"name": "pytorch", "environment": {"WANDB_CONSOLE": False}}, "is a boolean in YAML"),
        ({"name": "pytorch", "environment": {"CUDA": 12.10}}, "is a number in YAML"),
        ({"name": "pytorch", "environment": {"CUDA_VISIBLE_DEVICES": [0, 1]}}, 'such as "0,1"'),
        ({"name": "pytorch", "environment": {True: "1"}}, "a name in `environment` is a boolean"),
        ({"name": "pytorch", "packages": ["six", None]}, "an item of `packages` is empty"),
        ({"name": "pytorch", "packages": ["requirements.txt"]}, "it names a file"),
        ({"name": "pytorch", "source_builds": [None]}, "an item of `source_builds` is empty"),
        ({"name": "pytorch", "env": 2.10}, "`env` is a number in YAML"),
        ({"name": "pytorch", "env": False}, "`env` is a boolean"),
        ({"name": "pytorch", "docker": {"image": None}}, "the image in `docker` is empty"),
    ],
)
def test_wrong_input_gets_one_line_with_the_way_out(entry, message):
    with pytest.raises(InputError, match=message) as caught:
        one(entry)
    assert "\n" not in str(caught.value)


def test_a_misspelt_variable_is_reported_with_the_nearest_name():
    names = ["gpufleet_stack", "GPUFLEET_PREFIX", "gpufleet_stacks", "gpufleet_plan", "gpufleet_os", "other"]
    assert [text.split("'")[3] for text in variable_names.misspelt(names)] == ["gpufleet_stacks", "gpufleet_prefix"]
    assert {f"gpufleet_{name}" for name in mirrors.SETTINGS} <= set(variable_names.known())


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("gpu_verify_requiregpu", "gpu_verify_require_gpu"),
        ("gpu_verify_training", "gpu_verify_train"),
        ("nvidia_driver_version", "nvidia_driver_branch"),
        ("nvidia_driver_branc", "nvidia_driver_branch"),
        ("nvidia_drivers_reboot", "nvidia_driver_reboot"),
        ("cuda_toolkit_version", "cuda_toolkit_versions"),
        ("cudnn_verison", "cudnn_version"),
        ("cudnn_cdua", "cudnn_cuda"),
        ("conda_env_script", "conda_env_scripts"),
        ("nccl_tunning_profile", "nccl_tuning_profile"),
        ("apex_build_job", "apex_build_jobs"),
        ("ascend_cann_installer", "ascend_cann_installers"),
        ("gpuflet_stacks", "gpufleet_stacks"),
        ("gpuflet_stack_list", "gpufleet_stacks"),
        ("gpufleet-stacks", "gpufleet_stacks"),
        ("gpufleetStacks", "gpufleet_stacks"),
    ],
)
def test_a_misspelt_variable_of_any_role_is_reported(typed, meant):
    assert list(variable_names.misspelt([typed])) == [
        f"unknown variable {typed!r}; did you mean {meant!r}? It has no effect."
    ]


def test_other_peoples_variables_and_our_own_facts_raise_no_alarm():
    names = """
        nvidia_driver_package_state nvidia_driver_package_version nvidia_driver_skip_reboot nvidia_driver_rhel_branch
        nvidia_driver_ubuntu_branch nvidia_driver_module_params nvidia_docker_version cuda_version cuda_toolkit_path
        cudnn_url conda_env_name conda_env_state conda_env_packages host_python_version nccl_version gpu_count
        gpu_fleet gpuflex_mode slurm_gpus inventory_dir nvidia_driver_reboot_required gpufleet_doctor_timeout
    """
    assert list(variable_names.misspelt([*names.split(), *variable_names.declared()])) == []


@pytest.mark.parametrize(
    "entry", [{"name": "verl", "environment": "HF_TOKEN=s3cret"}, {"environment": {"HF_TOKEN": "s3cret"}}]
)
def test_no_message_shows_the_value_of_a_variable(entry):
    with pytest.raises(InputError) as caught:
        one(entry)
    assert "s3cret" not in str(caught.value)
