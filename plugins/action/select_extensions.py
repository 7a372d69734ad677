"""Lock the sources of an environment's extensions, and tell which builds of them it must hold."""

from ..module_utils.common.schema import Values
from ..plugin_utils.action.base import ControllerAction
from ..plugin_utils.catalogue import loader
from ..plugin_utils.delivery import extension_sources, wheel_cache
from ..plugin_utils.delivery.artifacts import of_files


class ActionModule(ControllerAction):
    def work(self, options: Values, variables: Values) -> Values:
        stack = options["stack"]
        target, store = wheel_cache.target(stack, loader.load()), self.locker_of(stack).store
        keys, prebuilt, needs_compile = {}, {}, False
        for given in options["recipes"]:
            recipe = extension_sources.locked(given, store, self._task.check_mode)
            name, key = recipe["name"], extension_sources.cache_key(recipe, target)
            folder = wheel_cache.folder_in(self.cache, options["cache_dir"]) / key
            cached = wheel_cache.cached(folder)
            keys[name], prebuilt[name] = key, list(options["prebuilt"].get(name, ()))
            published = self.published_wheels(store)
            if published and "published" in recipe and not (cached or prebuilt[name]):
                found = published.locked(recipe, stack, self.cache.downloads, self._task.check_mode)
                prebuilt[name] = [found] if found else []
            # Only a host can tell whether a prebuilt wheel loads, so a bundle gets the source too.
            self.gather(of_files(*(row for row in prebuilt[name] if wheel_cache.name_fits(row["location"], target))))
            if not cached:
                needs_compile = True
                self.gather(extension_sources.files_to_compile(recipe, stack, self.artifacts))
            elif self.bundle_folder:
                for path in (cached[0], folder / "sha256"):
                    self.add_to_bundle(f"wheels/{key}/{path.name}", path)
        return {"cache_keys": keys, "prebuilt": prebuilt, "needs_compile": needs_compile}
