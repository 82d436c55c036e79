layers:
  sentence: {type: org.cleartk.test.util.type.Sentence}
  token:
    type: org.cleartk.test.util.type.Token
    features: {pos: pos}
