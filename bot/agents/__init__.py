"""What several commands ask of models: structured replies, panels, the scout and citations."""
