"""Turns a setup into a graph that can run: its graph, its tools and its model. Start at `build`."""
