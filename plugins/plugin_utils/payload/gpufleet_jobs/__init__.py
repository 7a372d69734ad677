"""The launchers that gpufleet puts into an environment. They run there, on Python 3.7 or later."""
