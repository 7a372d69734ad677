---
gpu_plan_include: []
