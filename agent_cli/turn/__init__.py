"""One turn: the loop, its policies, and the rule for actions."""
