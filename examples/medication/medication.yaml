description: Drugs, symptoms, and which drug treats which, in an INCEpTION project's own layers
extends: english
annotators:
  - dictionary: {file: terms.tsv, layer: webanno.custom.Entity}
  - patterns:
      rules:
        - match: >-
            drug:<webanno.custom.Entity kind="Drug"/> []{0,4} "for|against" []?
            symptom:<webanno.custom.Entity kind="Symptom"/>
          layer: webanno.custom.Effect
          span: symptom
          features: {Governor: $drug, Dependent: $symptom, label: treats}
