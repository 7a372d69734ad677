"""Plan a CUDA toolkit or cuDNN for a host and lock it, from the next source if conda-forge cannot serve it."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple, cast

from ...module_utils.common.formats import digest
from ...module_utils.common.schema import InstalledToolkit, Lock, ToolkitPlan
from ..catalogue import loader
from ..common.errors import LockError, NotBundledError
from ..common.schema import ToolkitOptions
from ..inputs.host import Host
from ..vendors.nvidia.toolkit_plan import has_redist, plan_cudnn, plan_toolkit
from .locker import Locker
from .store import LockStore

_HELD = ("name", "version", "gcc", "packages", "lock_request")


class Locked(NamedTuple):
    plan: ToolkitPlan
    lock: Lock | None
    changed: bool  # the lock was made now, or would be


def plan_and_lock(host: Host, found: Sequence[InstalledToolkit], options: ToolkitOptions, locker: Locker) -> Locked:
    """Plan a toolkit and lock it.

    `found` are the toolkits already on the host. A host that once fell back to `redist` keeps that source.
    """
    facts = loader.load()
    plan = plan_cudnn(host, options, facts) if options["cuda"] else plan_toolkit(host, found, options, facts)
    if not options["lock"]:
        return Locked(plan, None, False)
    if options["source"] != "auto" or plan["source"] != "conda-forge" or not has_redist(plan["version"]):
        return _lock(plan, host, options, locker)
    fallback = plan_toolkit(host, found, {**options, "source": "redist"}, facts)
    if locker.recalled(*_question(fallback, host, options)):
        return _lock(fallback, host, options, locker)
    try:
        return _lock(plan, host, options, locker)
    except NotBundledError:
        raise
    except LockError as error:
        fallback["warnings"].append(
            f"conda-forge cannot serve CUDA {plan['version']}, so it comes from NVIDIA's archives"
        )
        try:
            return _lock(fallback, host, options, locker)
        except LockError as next_error:
            raise LockError(f"{error}\nAnd from the source redist: {next_error}") from None


def _lock(plan: ToolkitPlan, host: Host, options: ToolkitOptions, locker: Locker) -> Locked:
    """Lock the plan as the host first got it. A plan that fails is not held, nor listed for a bundle or a draft."""
    question, store = _question(plan, host, options), locker.store
    plan = {**plan, **cast(ToolkitPlan, locker.recalled(*question) or {})}
    lock, changed = None, False
    if plan["lock_request"]:
        unlisted = replace(locker, store=LockStore(store.folder, store.host, store.offline))
        _, changed = unlisted.tools(plan["name"], plan["lock_request"])
        lock, _ = locker.tools(plan["name"], plan["lock_request"])
    locker.steady(*question, lambda: {key: value for key, value in plan.items() if key in _HELD})
    return Locked(plan, lock, changed)


def _question(plan: ToolkitPlan, host: Host, options: ToolkitOptions) -> tuple[str, list[object]]:
    """Return the label and the inputs under which the host's record holds the plan."""
    label = f"cuDNN for CUDA {options['cuda']}" if options["cuda"] else plan["name"]
    asked = [options[key] for key in ("version", "cuda", "source", "libraries")]
    place = [plan["source"], plan.get("home"), bool(plan["file"]) and digest(plan["file"])]
    return label, [asked, place, host.capabilities, host.glibc, host.machine, host.os]
