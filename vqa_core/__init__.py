"""What the stages share: records, the dataset folder, camera maths, relations and programs."""
