"""Language models behind one small interface, and the agents that call them."""
