"""What the commands, the daemon and the MCP server all call: learn, decide, prove."""
