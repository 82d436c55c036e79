description: The english pipeline, then people, organizations and locations
language: en
types: dkpro
model: english
annotators:
  - whitespace_tokenizer: {rules: english}
  - sentence_splitter
  - hmm_tagger: {parameter_file: hmm-english}
  - lemmatizer
  - stemmer
  - name_tagger: {model: english-names, one_kind: true}
