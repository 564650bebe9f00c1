"""Testing whether a model was trained on a benchmark's file, by its preference among orders."""
