"""One rank of an all-reduce. Arguments: device, rendezvous URL, rank, number of ranks."""

from __future__ import annotations

import sys
import time

REPEATS = 5


def main(device: str, url: str, rank: int, count: int) -> None:
    import torch
    from torch import distributed

    on_gpu = device != "cpu"
    if on_gpu:
        torch.cuda.set_device(device)
    distributed.init_process_group("nccl" if on_gpu else "gloo", url, rank=rank, world_size=count)
    data = torch.full(((64 if on_gpu else 4) << 20,), rank + 1.0, device=device)
    distributed.all_reduce(data)
    if not bool((data == count * (count + 1) / 2).all()):
        sys.exit("the sum is wrong, so data is corrupted on its way")
    start = time.perf_counter()
    for _ in range(REPEATS):
        distributed.all_reduce(data)
    data[0].item()  # waits for the GPU
    seconds = (time.perf_counter() - start) / REPEATS
    # Bus bandwidth, as nccl-tests defines it.
    print(f"\ngpufleet-allreduce {data.numel() * 4 / seconds * 2 * (count - 1) / count / 1e9}", flush=True)
    distributed.destroy_process_group()


if __name__ == "__main__":
    main(sys.argv[1], sys.argv[2], int(sys.argv[3]), int(sys.argv[4]))
