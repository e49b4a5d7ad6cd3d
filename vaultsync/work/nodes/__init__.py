"""Nodes: areas and projects. A node may lie under several others, and a room may tend it."""
