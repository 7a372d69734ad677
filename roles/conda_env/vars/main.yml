---
__conda_env_plan: "{{ gpufleet_plan.stacks[__conda_env_name] }}"
__conda_env_has_apex: >-
  {{ ('apex' in __conda_env_plan.extras or __conda_env_add_apex is defined)
     and apex_build_state | default('present') == 'present' }}
