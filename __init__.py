"""An annotation pipeline in the manner of Apache UIMA.

The repository's root is the package, so that editors can follow imports between its folders.
"""
