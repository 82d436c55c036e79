"""The BiLSTM encoder that the parser and the entity recognizer share, and PyTorch training."""
