"""`casline serve`: a page, an API for annotation, and a recommender for INCEpTION."""
