---
__nvidia_driver_plan: "{{ __gpu_plan_driver.driver_plan }}"
