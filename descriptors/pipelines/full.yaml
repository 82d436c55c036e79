description: Each language's pipeline, then features, a dependency tree, named entities and noun chunks
extends: [english-morph, german, french, spanish, dutch, portuguese]
annotators:
  - parser
  - name_tagger
  - noun_chunker
