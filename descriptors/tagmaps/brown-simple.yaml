description: Brown Corpus tags without their modifiers, as UIMA's TagMappingBrown gives them
strip: '\+.*|(?<=[^-])-.*|(?<=.)\*'
