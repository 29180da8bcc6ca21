"""Language models behind one small interface, with their prices and a run's budget."""
