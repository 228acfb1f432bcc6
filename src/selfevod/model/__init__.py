"""Plain typed values that pass between the layers. No I/O."""
