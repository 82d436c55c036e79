description: Apache cTAKES
zones:
  - org.apache.ctakes.typesystem.type.textspan.Segment
  - org.apache.ctakes.typesystem.type.textspan.Paragraph
layers:
  sentence:
    type: org.apache.ctakes.typesystem.type.textspan.Sentence
  token:
    type: org.apache.ctakes.typesystem.type.syntax.BaseToken
    features: {pos: partOfSpeech, lemma: normalizedForm}
    also:
      - org.apache.ctakes.typesystem.type.syntax.WordToken
      - org.apache.ctakes.typesystem.type.syntax.NumToken
      - org.apache.ctakes.typesystem.type.syntax.PunctuationToken
      - org.apache.ctakes.typesystem.type.syntax.SymbolToken
      - org.apache.ctakes.typesystem.type.syntax.ContractionToken
    ignore:
      - org.apache.ctakes.typesystem.type.syntax.NewlineToken
