"""The demo: a stand-in for GitHub, a sample repository and a scripted agent."""
