"""The demos: one ticket's tour and a team's, with their scripted agents and sample repository."""
