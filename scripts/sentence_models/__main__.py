import sys
from pathlib import Path

from spacy_maxent import storage
from spacy_maxent.pipeline.sentencizer import BUNDLED, MaxentSentencizer

from .recipes import english_model, multilingual_model

if len(sys.argv) != 2:
    sys.exit("Usage: python -m scripts.sentence_models DATA_FOLDER (it holds ud/ and sbd/)")
for name, build in [("en", english_model), ("xx", multilingual_model)]:
    model = build(Path(sys.argv[1]))
    file = Path(__file__).parents[2] / "spacy_maxent" / BUNDLED.name / f"{name}.maxent"
    storage.to_file(file, MaxentSentencizer.factory, {"model": model.to_state()})
    print(f"{file.name}: {len(model.space):,} features, {file.stat().st_size / 1e6:.2f} MB")
