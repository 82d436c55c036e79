description: The tokenizer, tagger and stemmer of Apache UIMA's add-ons
layers:
  sentence:
    type: org.apache.uima.SentenceAnnotation
  token:
    type: org.apache.uima.TokenAnnotation
    features: {token_type: tokenType, pos: posTag, stem: stem}
