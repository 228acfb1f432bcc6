"""What a lesson claims. Each kind of claim about a failure is one module. No I/O."""
