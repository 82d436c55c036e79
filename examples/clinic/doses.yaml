rules:
  - name: dose
    match: '(?i)\b(?P<amount>\d[\d,.]*) ?(?P<unit>mg|mcg|g|ml)\b'
    layer: dose
    features:
      amount: {type: float}
      unit: {change: lower}
