name: selfevod
version: 0.1.0
description: Answers a known failure with its known fix.
