#!/bin/sh
# Run `ansible-test sanity` and Galaxy's importer on a built collection.
set -eu
tarball=$(realpath "$1")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

collection=$work/ansible_collections/gpufleet/stack
mkdir -p "$collection"
tar -xzf "$tarball" -C "$collection"
python=$(python -c 'import sys; print("%d.%d" % sys.version_info[:2])')
(cd "$collection" && ansible-test sanity --local --python "$python")

# The importer reads the collection's name and version from the file's name, and exits with 1 if it rejects it.
uv venv --quiet "$work/importer"
uv pip install --system-certs --quiet --python "$work/importer/bin/python" galaxy-importer
printf '[galaxy-importer]\nANSIBLE_LOCAL_TMP = %s\n' "$work" >"$work/importer.cfg"
cd "$work"
PATH=$work/importer/bin:$PATH GALAXY_IMPORTER_CONFIG=$work/importer.cfg python -m galaxy_importer.main "$tarball"
