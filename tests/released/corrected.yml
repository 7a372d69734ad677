---
# Released plans that were wrong, and that today's code answers otherwise on purpose. A host that holds such a plan
# keeps it until `gpufleet lock --upgrade`. An entry that no longer explains a difference fails the test.
#
# - requests: a pattern for the request, as the recording writes it, such as "*'verl'*"
#   hosts: [the names of the hosts in the recording]
#   paths: [patterns for the values that differ, such as stack.install.lock_request.glibc or "digests.*"]
#   reason: what was wrong with the released plan
corrections:
  - requests: "*'verl'*"
    hosts: [CentOS 7]
    paths: [status, hardware_class, conflicts, "stack.*", "digests.*"]
    reason: >-
      verl needs tensordict 0.8 or later, which has no wheel below glibc 2.28. So these plans could never be locked,
      and the refusals named them as the way out.
  - requests: "{'name': 'fairseq', 'version': '0.10.2'}"
    hosts: [Kepler, Maxwell, Pascal, Volta, Turing, Ampere, CentOS 7, CPU, 8xA100, Mixed]
    paths: [digests.shape]
    reason: Its launcher took --checkpoint-activations and --use-sharded-state, which 0.10.2 does not have.
  - requests: "{'name': 'fairseq', 'version': '0.[89].0'}"
    hosts: [Kepler, Maxwell, Pascal, Volta, Turing, CentOS 7, CPU]
    paths: [digests.shape, "stack.install.absent_flags.*"]
    reason: Its launcher said that --checkpoint-activations came with 0.10.2, and took --use-sharded-state.
  - requests: "{'name': 'verl', 'extras': *"
    hosts: [CPU, Grace, Mixed]
    paths: [conflicts]
    reason: The refusal said that verl 0.5.0 lacks the extra, though nobody had asked for that version.
