"""The baselines, and the networks that they are made of."""
