"""The optional model: it proposes what the rules cannot, and the evidence checks it. Off by default."""
