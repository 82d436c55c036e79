description: The english pipeline, then morphological features
extends: english
annotators:
  - morph_tagger
