description: The english pipeline, then people, organizations and locations
extends: english
annotators:
  - name_tagger
