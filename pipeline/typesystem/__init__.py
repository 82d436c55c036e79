"""UIMA type systems, and the maps that spell our roles in them."""
