"""Many prompts, with no work lost and no tool run twice when a run is cut short."""
