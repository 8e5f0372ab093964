"""What a person brings and keeps: skills, AGENTS.md, remembered facts, and undo records."""
