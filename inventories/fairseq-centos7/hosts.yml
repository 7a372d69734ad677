---
# Three releases of fairseq on CentOS 7 with driver 450. The host needs no newer Python and no devtoolset.
# Then: gpufleet-fairseq-train DATA --arch transformer --optimizer adam
centos7_nodes:
  hosts:
    v100-01.example.org:
  vars:
    gpufleet_stacks:
      - {name: fairseq, version: 0.10.2, pins: {torch: 1.9.0, cuda: "11.1"}, extras: [apex]}
      # A checkout to work on. This commit calls itself 0.9.0, and unlike that release it runs on torch 1.6.
      - name: fairseq
        env: fairseq-0.9
        version: 0.9.0
        git: https://github.com/facebookresearch/fairseq.git
        commit: 2497a9d
        editable: true
        pins: {torch: 1.6.0, cuda: "10.1"}
      - {name: fairseq, env: fairseq-0.8, version: 0.8.0, pins: {torch: 1.5.0, cuda: "10.1"}}
    apex_build_swap_gib: 8
    cuda_toolkit_runfiles: [{version: "11.1", location: /srv/installers/cuda_11.1.1_455.32.00_linux.run}]
