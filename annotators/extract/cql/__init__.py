"""CQL, the pattern language: its syntax, its automata, and running them over a document."""
