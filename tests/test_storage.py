"""Replacing a file: its permissions, its name, and what a killed writer leaves."""

import errno
import gzip
import os
import subprocess
import sys

import pytest

from spacy_maxent.storage import replacing

KILLED = """
import os, sys
from spacy_maxent.storage import replacing
with replacing(sys.argv[1]) as temporary:
    temporary.write_text("private")
    os._exit(1)
"""


@pytest.mark.skipif(os.name != "posix", reason="needs modes")
@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_permissions_stay_and_nobody_can_read_the_new_file_early(tmp_path, mode):
    path = tmp_path / "a.txt"
    path.touch()
    path.chmod(mode)
    os.utime(path, (0, 0))
    with replacing(path) as temporary:
        temporary.write_text("new")
        assert temporary.parent.stat().st_mode & 0o077 == 0
    assert (path.read_text(), path.stat().st_mode & 0o777) == ("new", mode)
    assert path.stat().st_mtime > 0


def test_a_full_disk_names_the_file(tmp_path):
    with pytest.raises(OSError, match="a.txt"), replacing(tmp_path / "a.txt"):
        raise OSError(errno.ENOSPC, "No space left on device")


def test_gzip_stores_the_real_name(tmp_path):
    with replacing(tmp_path / "lm.arpa.gz") as temporary, gzip.open(temporary, "wb") as file:
        file.write(b"a")
    assert (tmp_path / "lm.arpa.gz").read_bytes()[10:18] == b"lm.arpa\0"


def test_a_killed_writers_files_are_removed_and_a_live_ones_are_not(tmp_path):
    path = tmp_path / "a[1].txt"
    subprocess.run([sys.executable, "-c", KILLED, path], check=False)
    assert len(list(tmp_path.iterdir())) == 1 and not path.exists()
    with replacing(path) as first:
        first.write_text("first")
        with replacing(path) as second:
            second.write_text("second")
    assert list(tmp_path.iterdir()) == [path] and path.read_text() == "first"
