"""The parts of a load: matching a file's records to what an arena has, and adding the rest."""
