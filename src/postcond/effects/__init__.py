"""What a run did, read from its evidence with no contract."""
