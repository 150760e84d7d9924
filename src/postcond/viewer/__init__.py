"""The run viewer: pages on loopback that lead from an audit down to what happened in one run."""
