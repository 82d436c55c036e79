extends: english
type_system: ../custom/doses-types.xml
annotators:
  - dictionary: {file: ../clinic/drugs.txt, layer: org.example.Drug}
  - regex:
      rules: [{match: '(?P<amount>[\d,]+) mg', layer: org.example.Dose}]
  - nearest:NearestDrug
