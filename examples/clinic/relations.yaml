rules:
  - name: a drug and its dose, in either order
    match: 'drug:<drug/> "at"? dose:<dose/> | dose:<dose/> "of" drug:<drug/>'
    layer: prescription
    features: {drug: $drug, dose: $dose, amount: $dose.amount, unit: $dose.unit}
