description: The tokens, sentences and types of Java UIMA, with posTag and stem
language: en
types: uima
model: english
annotators:
  - whitespace_tokenizer: {rules: uima}
  - sentence_splitter: {mode: uima}
  - hmm_tagger: {parameter_file: hmm-english, upos: false}
  - stemmer: {lowercase: false}
