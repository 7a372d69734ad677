---
# An example lab. Copy the folder and put in your own hosts. The groups are yours to name:
# what each host gets follows from its probe.
p40_nodes:
  hosts:
    p40-01.example.org:
    p40-02.example.org:
  vars:
    gpufleet_stacks: [verl, fairseq]

a100_nodes:
  hosts:
    a100-01.example.org:
  vars:
    gpufleet_stacks:
      - verl
      - name: pytorch
        pins: {torch: "2.8.0", python: "3.11"}
        extras: [torchvision]

workstations:
  hosts:
    rtx5090-01.example.org:

# No GPU here, but it gets the very packages of the P40 nodes, for preparing data and for debugging.
login_nodes:
  hosts:
    login.example.org:
  vars:
    gpufleet_gpus: [Tesla P40]
    gpufleet_driver: "535.183.01"
    gpufleet_stacks: [fairseq]
