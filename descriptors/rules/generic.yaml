description: Any language that puts spaces between words
# Each pattern is one token. Repeats are bounded wherever a pattern can fail late.
patterns:
  - '(?i:(?:https?|ftp)://|www\.|mailto:)[^\s<>"“”]*(?:\([^\s()<>]{1,100}\)|[^\s<>"“”.,;:!?''’»)\]}*])'
  - '[\w][\w.%+''-]{0,63}+@\w[\w-]{0,63}(?:\.\w[\w-]{0,63}){0,8}'
  - '(?:[:;=][-''^]?[)(DPpO/|]\)*|\(:|<3|\^_*\^|-_+-)(?![\w/])'
  - '(?:\p{L}\p{M}*\.){2,20}(?!\p{L}|\.\.)'
  - '\p{Lu}(?:\.\p{Lu}){1,5}\b(?![''’])'
  - '[@#]\p{L}\w*'
  - '\d+(?:[.,:]\d+)+'
  - '[.!?…]+'
  - '(?P<mark>[-=*_~+#<>$–—''`’‘])(?P=mark)+'
