"""Fetch a model and GSM8K, or take them from folders, and write the data in verl's format."""

from __future__ import annotations

import hashlib
import json
import os
import re
from pathlib import Path
from typing import Any, Callable, Mapping

_INSTRUCTION = 'Work step by step, and end with "####" and the number.'  # verl's scorer looks for that mark


class PreparationError(Exception):
    """Its message names the cause and the way out."""


def folder_of(name: str, kind: str) -> Path:
    """A local folder, or else the hub's repository of that name, downloaded. `kind` is `model` or `dataset`."""
    local = Path(name).expanduser()
    if local.is_dir():
        return local.absolute()
    if not re.fullmatch(r"\w[\w.-]*(/\w[\w.-]*)?", name):
        raise PreparationError(f"{name} is not a folder; give one, or the name of a {kind} on the hub")
    from huggingface_hub import snapshot_download

    wanted = ["*.json", "*.safetensors", "*.txt", "*.model", "*.jinja"] if kind == "model" else ["main/*", "data/*"]
    try:
        return Path(snapshot_download(name, repo_type=kind, allow_patterns=wanted))
    except Exception as error:  # the library raises its own errors, its HTTP client's and OSError
        cause = re.sub(r"(?<=://)[^/\s]*@", "****@", " ".join(str(error).split())[:300])
        raise PreparationError(
            f"{name} is no folder here and cannot be downloaded ({cause}); name a mirror in HF_ENDPOINT, or a folder"
        ) from None


def model(name: str) -> Path:
    folder = folder_of(name, "model")
    if not (folder / "config.json").is_file():
        raise PreparationError(f"{folder} has no config.json; give the folder that holds the model's files")
    return folder


def data(name: str, workdir: Path) -> dict[str, Path]:
    """The `train` and `test` files. They are named by their content, so a run never changes another's."""
    import pyarrow
    import pyarrow.parquet

    folder, files = folder_of(name, "dataset"), {}
    for split in ("train", "test"):
        rows = [_convert(row, split, index, folder) for index, row in enumerate(_rows(folder, split))]
        path = workdir / "data" / f"{split}-{hashlib.sha256(repr(rows).encode()).hexdigest()[:12]}.parquet"
        if not path.is_file():
            path.parent.mkdir(parents=True, exist_ok=True)
            staged = path.with_suffix(f".{os.getpid()}")
            pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), staged)
            staged.replace(path)
        files[split] = path
    return files


def _rows(folder: Path, split: str) -> list[Any]:
    """From a copy of the hub's repository, the authors' JSON lines, or a dataset saved with save_to_disk."""
    import pyarrow.ipc
    import pyarrow.parquet

    readers: dict[str, Callable[[Path], list[Any]]] = {
        f"{split}*.parquet": lambda path: pyarrow.parquet.read_table(path).to_pylist(),
        f"{split}.jsonl": lambda path: [json.loads(line) for line in path.read_bytes().splitlines() if line.strip()],
        f"{split}/*.arrow": lambda path: pyarrow.ipc.open_stream(str(path)).read_all().to_pylist(),
    }
    for place in (folder / "main", folder, folder / "data"):
        for pattern, read in readers.items():
            try:
                rows = [row for path in sorted(place.glob(pattern)) for row in read(path)]
            except (ValueError, OSError) as error:
                raise PreparationError(f"cannot read {place / pattern} ({error}); fetch it again") from None
            if rows:
                return rows
    raise PreparationError(
        f"{folder} has no {split} rows; it needs one of {', '.join(readers)}, at its top or in main/"
    )


def _convert(row: Mapping[str, Any], split: str, index: int, folder: Path) -> dict[str, Any]:
    if isinstance(row, dict) and "prompt" in row and "reward_model" in row:  # converted already
        return row
    answer = isinstance(row, dict) and "question" in row and re.search(r"#### *(-?[\d.,]+)\s*$", str(row.get("answer")))
    if not answer:
        raise PreparationError(
            f"row {index + 1} of {split} in {folder} is not GSM8K's: it needs a `question`, and an `answer` "
            'that ends with "#### NUMBER"'
        )
    return {
        "data_source": "openai/gsm8k",  # selects verl's scorer
        "prompt": [{"role": "user", "content": f"{row['question']} {_INSTRUCTION}"}],
        "ability": "math",
        "reward_model": {"style": "rule", "ground_truth": answer.group(1).replace(",", "")},
        "extra_info": {"split": split, "index": index},
    }
