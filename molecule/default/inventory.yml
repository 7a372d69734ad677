---
lab:
  vars:
    converge_limit: p40_nodes
  children:
    p40_nodes:
      hosts:
        p40: {replay: p40}
      vars:
        gpufleet_stacks: [verl, fairseq]
    modern_nodes:
      hosts:
        a100: {replay: a100}
        rtx5090: {replay: rtx5090}
      vars:
        gpufleet_stacks: [verl, fairseq]
    cpu_nodes:
      hosts:
        nogpu:
