rules:
  - name: dose
    match: '(?i)(?P<amount>(\B\.|\b)\d[\d,.]*) ?(?P<unit>mg|mcg|g|ml)\b'
    layer: dose
    features:
      amount: {type: float}
      unit: {change: lower}
