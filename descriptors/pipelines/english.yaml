description: Tokens, sentences, Penn and universal tags, lemmas and stems
language: en
types: dkpro
model: english
annotators:
  - whitespace_tokenizer: {rules: english}
  - sentence_splitter
  - hmm_tagger: {parameter_file: hmm-english}
  - lemmatizer
  - stemmer
