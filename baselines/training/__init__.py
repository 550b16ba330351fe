"""The one training loop, the runs that it leaves on disk, and predicting from them."""
