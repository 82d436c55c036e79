description: Tokens and sentences by rules alone, for any language that has spaces
types: dkpro
annotators:
  - whitespace_tokenizer
  - sentence_splitter
