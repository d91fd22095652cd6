#!/usr/bin/env bash
# Install KenLM, the oracle of the language model's tests, into the active environment.
# Its source package holds C++ from an old Cython, which Python 3.15 cannot compile.
set -euo pipefail

source=$(mktemp -d)
trap 'rm -rf "$source"' EXIT
cd "$source"
python -m pip install --quiet cython
python -m pip download --quiet --no-deps --no-build-isolation --no-binary kenlm kenlm==0.3.0
tar --extract --strip-components 1 --file kenlm-0.3.0.tar.gz
python -m cython --cplus python/kenlm.pyx
python -m pip install --quiet .
