description: Any language that puts spaces between words
# Each pattern is one token. Repeats are bounded wherever a pattern can fail late.
patterns:
  - '(?i:[a-z][a-z0-9+]{1,11}://|www\.|mailto:)(?:[^\s<>"“”()\[\]]|\([^\s()<>]{0,100}\)|\[[^\s\[\]]{0,100}\])+(?<![.,;:!?''’»}*])'
  - '[\w][\w.%+''-]{0,63}+@\w[\w-]{0,63}(?:\.\w[\w-]{0,63}){0,8}'
  - '(?:[\w.~-]{1,60}+[/\\]){0,8}\w[\w-]{0,60}+(?:\.[\w-]{1,60}+){0,5}\.(?:[ct]sv|json|xml|xmi|ya?ml|toml|ini|cfg|log|md|txt|tex|pdf|rtf|odt|epub|(?:doc|xls|ppt)x?|html?|css|php|js|ts|py|java|cpp|sh|sql|exe|dll|jar|zip|tar|gz|png|jpe?g|gif|svg|tiff?|mp[34]|wav|mov)\b'
  - '(?:[:;=][-''^]?[)(DPpO/|]\)*|\(:|<3|\^_*\^|-_+-|>[._]<)(?![\w/])'
  - '(?:\p{L}\p{M}*\.){2,20}(?!\p{L}|\.\.)'
  - '\p{Lu}(?:\.\p{Lu}){1,5}\b(?![''’])'
  - '[@#]\p{L}\w*'
  - '\d+(?:[.,:]\d+)+'
  - '[.!?…]+'
  - '(?P<mark>[-=*_~+#<>$–—''`’‘])(?P=mark)+'
