description: Each language's pipeline, then features, a dependency tree, named entities and noun chunks
extends: [english-morph, german, french, spanish, dutch, portuguese]
annotators:
  - parser
  - name_tagger: {one_kind: true}
  - noun_chunker
