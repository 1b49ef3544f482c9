"""The demo: a sample repository, a scripted agent and a tour of one ticket."""
