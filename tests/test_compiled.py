import os
import subprocess
import sys

import pytest

KERNEL = """
from constants import VALUE
from spacy_maxent.compiled import kernel

@kernel
def value():
    return VALUE

print(value(), sum(value.stats.cache_hits.values()))
"""


def run(folder, value, **environment):
    (folder / "constants.py").write_text(f"VALUE = {value}")
    if not (folder / "main.py").exists():
        (folder / "main.py").write_text(KERNEL)
    command = [sys.executable, "-B", "main.py"]
    options = {"cwd": folder, "env": os.environ | environment, "text": True}
    return subprocess.check_output(command, **options).split()


def test_the_cache_is_used_until_an_imported_constant_changes(tmp_path):
    assert [run(tmp_path, value) for value in (1, 1, 22)] == [["1", "0"], ["1", "1"], ["22", "0"]]


def test_kernels_work_with_nowhere_to_cache(tmp_path):
    # A file where each folder would go blocks even a user who may write everywhere.
    blocked = tmp_path / "__pycache__"
    blocked.touch()
    names = ("HOME", "XDG_CACHE_HOME", "NUMBA_CACHE_DIR")
    assert run(tmp_path, 3, **dict.fromkeys(names, str(blocked))) == ["3", "0"]


@pytest.mark.parametrize("ending", ["nbi", "nbc"])
def test_a_broken_cache_is_renewed(tmp_path, ending):
    options = {"NUMBA_CACHE_DIR": str(tmp_path / "cache")}
    run(tmp_path, 3, **options)
    next(tmp_path.rglob(f"*.{ending}")).write_bytes(b"")
    assert [run(tmp_path, 3, **options) for _ in range(2)] == [["3", "0"], ["3", "1"]]


def test_kernels_work_on_a_full_disk(tmp_path):
    no_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))"
    (tmp_path / "main.py").write_text(KERNEL.replace("@kernel", f"{no_room}\n@kernel"))
    assert run(tmp_path, 3) == ["3", "0"]
