description: Noun groups and verb groups, the task of Jet's tutorial
extends: english
annotators:
  - patterns: {rules: rules.yaml}
