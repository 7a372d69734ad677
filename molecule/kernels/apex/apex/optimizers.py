import importlib

import torch


class FusedAdam(torch.optim.AdamW):
    def __init__(self, *arguments, **options):
        importlib.import_module("amp_C")
        super().__init__(*arguments, **options)
