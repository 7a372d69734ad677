---
lab:
  hosts:
    nogpu:
