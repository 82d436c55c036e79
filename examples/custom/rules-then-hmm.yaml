language: en
annotators:
  - whitespace_tokenizer
  - sentence_splitter
  - rule_tagger: {rules: grammar.yaml}
  - hmm_tagger
