description: The spans of Java UIMA's WhitespaceTokenizer
splitting: uima
