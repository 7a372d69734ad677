import importlib

import torch


class FusedLayerNorm(torch.nn.LayerNorm):
    def __init__(self, *arguments, **options):
        importlib.import_module("fused_layer_norm_cuda")
        super().__init__(*arguments, **options)
