"""Nodes: areas and projects as a web, each with the room that tends it."""

from vaultsync.work.nodes.node import Node, NodeFinder, find_node, neighbours, read_nodes, related

__all__ = ["Node", "NodeFinder", "find_node", "neighbours", "read_nodes", "related"]
