"""The commands of every guide run as written, in a new folder that holds the sample corpus."""

import os
import re
import shutil
import subprocess
import sysconfig
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
GUIDES = sorted((ROOT / "docs" / "guides").glob("*.md"))


@pytest.mark.skipif(os.name == "nt" or not shutil.which("bash"), reason="The guides use bash.")
@pytest.mark.parametrize("guide", GUIDES, ids=lambda guide: guide.stem)
def test_guide_runs(guide, tmp_path):
    blocks = re.findall(r"^```bash\n(.*?)^```", guide.read_text("utf-8"), re.MULTILINE | re.DOTALL)
    assert blocks, "The guide has no commands."
    shutil.copytree(ROOT / "corpus", tmp_path / "corpus")
    path = os.pathsep.join([sysconfig.get_path("scripts"), os.environ["PATH"]])
    run = subprocess.run(
        ["bash", "-eux", "-o", "pipefail", "-c", "\n".join(blocks)],
        cwd=tmp_path,
        env=os.environ | {"PATH": path},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        timeout=600,
    )
    assert run.returncode == 0, run.stdout[-2000:] + run.stderr[-4000:]
