"""Rebuilds the bundled models: `make models`, or `build_models.py DATA [NAME...]`.

It needs the corpora, the extra `dev`, Debian's wordnet-base and spaCy's models. Teachers and their
labels are kept in the folder that TEACHERS names, so that a second build takes minutes.
"""

import os
import sys
from functools import partial
from pathlib import Path

import english
import full
import other_languages

from casline.pipeline.config.resources import BUILT_IN

BUILDERS = {"english": english.english}
BUILDERS |= {name: partial(other_languages.build, name) for name in other_languages.TREEBANKS}
BUILDERS |= {f"{name}-full": partial(full.build, name) for name in full.LANGUAGES}
FOLDER = Path(os.environ.get("TEACHERS") or Path.home() / ".cache/casline/bundled")

if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    for name in sys.argv[2:] or BUILDERS:
        model = BUILDERS[name](Path(sys.argv[1]) / "corpora", FOLDER)
        model.save(BUILT_IN / "models" / f"{name}.model", force=True)
