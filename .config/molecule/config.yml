---
# Shared by the scenarios. Each has its own inventory.yml, whose hosts become containers.
prerun: false
dependency:
  enabled: false
ansible:
  executor:
    args:
      ansible_playbook:
        - --inventory=${MOLECULE_SCENARIO_DIRECTORY}/inventory.yml
  playbooks:
    create: ../common/create.yml
    prepare: ../common/prepare.yml
    converge: ../common/converge.yml
    destroy: ../common/destroy.yml
verifier:
  name: testinfra
  directory: .
  options:
    v: true
