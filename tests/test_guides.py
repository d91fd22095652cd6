"""The commands of every guide run as written, and print what the guide says they do.

All `bash` blocks run in one shell, in a new folder that holds the sample corpus. A `text`, `json`
or `csv` block quotes lines of the standard output of the `bash` block before it, in their order.
Runs of spaces count as one, and `…` stands for any characters.
"""

import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
GUIDES = sorted((ROOT / "docs" / "guides").glob("*.md"))
END_OF_BLOCK = "=== the end of a block ==="


def steps(page):
    """Each block of commands, with the lines that the page quotes from its output."""
    found = []
    for language, code in re.findall(r"^```(\w+)\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        if language == "bash":
            found.append((code, []))
        elif language in ("text", "json", "csv") and found:
            found[-1][1].extend(filter(str.strip, code.splitlines()))
    return found


def first_missing(quoted, output):
    printed = (" ".join(line.split()) for line in output.splitlines())
    for line in quoted:
        pattern = ".*".join(map(re.escape, " ".join(line.split()).split("…")))
        if not any(re.fullmatch(pattern, candidate) for candidate in printed):
            return line
    return None


@pytest.mark.skipif(os.name == "nt" or not shutil.which("bash"), reason="The guides use bash.")
@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.stem)
def test_guide_prints_what_it_says(guide, tmp_path):
    blocks = steps(guide.read_text("utf-8"))
    assert any(quoted for _, quoted in blocks), "The guide quotes no output."
    shutil.copytree(ROOT / "corpus", tmp_path / "corpus")
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    script = "".join(f"{code}echo '{END_OF_BLOCK}'\n" for code, _ in blocks)
    run = subprocess.run(
        ["bash", "-eux", "-o", "pipefail", "-c", script],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
    )
    assert run.returncode == 0, run.stdout[-2000:] + run.stderr[-4000:]
    for (code, quoted), output in zip(blocks, run.stdout.split(END_OF_BLOCK)[:-1], strict=True):
        assert first_missing(quoted, output) is None, f"{code}\n{output}"


def test_a_wrong_quotation_is_found():
    output = "accuracy   91.0%\nSaved router.\n"
    assert first_missing(["accuracy 9…%", "Saved router."], output) is None
    assert first_missing(["accuracy 8…%"], output) == "accuracy 8…%"
    assert first_missing(["Saved router.", "accuracy 91.0%"], output) == "accuracy 91.0%"
    assert first_missing(["Saved"], output) == "Saved"
