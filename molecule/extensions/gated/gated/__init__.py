import tabulate  # noqa: F401
