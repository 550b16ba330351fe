"""Tables and plots that compare runs and prediction files."""
