"""Build the wheel of a pipeline, and beside it this plugin's own, which that one requires."""

import argparse
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from spacy.cli.package import package

ROOT = Path(__file__).parent.parent
PLUGIN_FILES = ("pyproject.toml", "README.md", "LICENSE")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pipeline", type=Path)
    parser.add_argument("output", type=Path)
    parser.add_argument("name")
    parser.add_argument("version")
    args = parser.parse_args()
    # In the checkout, setuptools would add whatever earlier builds left in build/.
    with tempfile.TemporaryDirectory() as folder:
        sources = Path(folder)
        package(args.pipeline, sources, name=args.name, version=args.version, create_sdist=False)
        plugin = sources / "plugin"
        shutil.copytree(ROOT / "spacy_maxent", plugin / "spacy_maxent")
        for name in PLUGIN_FILES:
            shutil.copy(ROOT / name, plugin)
        for source in sources.iterdir():
            build = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "--outdir"]
            run = subprocess.run(
                [*build, args.output.resolve()], cwd=source, capture_output=True, text=True
            )
            if run.returncode:
                sys.exit(run.stdout + run.stderr)
    wheels = sorted(wheel.name for wheel in args.output.glob("*.whl"))
    print(f"Wheels in {args.output}: {', '.join(wheels)}")


if __name__ == "__main__":
    main()
