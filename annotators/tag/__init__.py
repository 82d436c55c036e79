"""The annotators for tags and spans, and the taggers behind them."""
