"""What the learners share: examples, the decoder, chains and log-linear models."""
