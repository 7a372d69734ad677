"""Resolve NVIDIA's redistributable archives from a manifest, so that a lock fixes their hashes."""

import json
from http.client import HTTPException

from ....module_utils.common.schema import LockedFile, RedistRequest
from ....module_utils.common.secret_variables import redact
from ....module_utils.fetch.download import open_url
from ...common.errors import LockError


def resolve(request: RedistRequest, nvidia_url: str) -> list[LockedFile]:
    """Return rows with each archive's path below `nvidia_url`."""
    folder = f"{request['product']}/redist"
    url = f"{nvidia_url}/{folder}/redistrib_{request['label']}.json"
    try:
        with open_url(url, 60) as reply:
            manifest = json.load(reply)
        entries = {name: manifest.get(name, {}).get(request["platform"], {}) for name in request["parts"]}
        if variant := request.get("variant"):
            entries = {name: entry.get(variant) for name, entry in entries.items()}
        rows: list[LockedFile] = [
            {
                "name": name,
                "file": f"{folder}/{entry['relative_path']}",
                "sha256": entry["sha256"],
                "size": int(entry["size"]),
            }
            for name, entry in entries.items()
            if entry
        ]
    except (OSError, HTTPException, ValueError, KeyError, AttributeError) as error:
        raise LockError(
            redact(f"cannot read {url}: {error}; name a mirror in gpufleet_nvidia_url, or another source")
        ) from None
    if missing := [name for name in request["required"] if not entries[name]]:
        build = " ".join(filter(None, [request["platform"], request.get("variant")]))
        raise LockError(redact(f"{url} has no {' or '.join(missing)} for {build}; use another version or source"))
    return rows
