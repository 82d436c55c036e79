extends: english
type_system: doses-types.xml
annotators:
  - doses:Doses
