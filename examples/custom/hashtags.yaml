language: en
annotators:
  - whitespace_tokenizer
  - sentence_splitter
  - hashtags:Hashtags: {min_length: 3}
