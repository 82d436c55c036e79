description: Findings with their context, and drugs with their doses
language: en
annotators:
  - sections: {headings: headings.tsv}  # first, so that no sentence crosses a section's edge
  - whitespace_tokenizer
  - sentence_splitter
  - hmm_tagger
  - lemmatizer
  - dictionary: {file: findings.tsv, layer: finding, match: lemma}
  - dictionary: {file: drugs.txt, layer: drug}
  - regex: {rules: doses.yaml}
  - patterns: {rules: relations.yaml}
  - context: {layer: finding, sections: {family: other_person}}
