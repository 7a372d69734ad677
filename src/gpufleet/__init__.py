"""The gpufleet command. The solver and all that runs on hosts are in the collection gpufleet.stack."""
