"""Install Python 3.11 from conda-forge into a folder, for a machine whose own Python is older."""

import asyncio
import os
import sys

import rattler


async def main(prefix: str) -> None:
    records = await rattler.solve(["conda-forge"], ["python=3.11"], virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=False)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
    os._exit(0)  # rattler's threads can crash an interpreter that shuts down around them
