"""Lets a play in this folder use the rig, and the functions of the rig's own plays."""

import ast
import sys
from pathlib import Path

RIG = Path(__file__).with_name("rig")
sys.path.insert(0, str(RIG))


def parts_of(play):
    """Without playing it."""
    tree = ast.parse((RIG / play).read_text("utf-8"))
    tree.body = [node for node in tree.body if not isinstance(node, ast.Expr)]
    parts = {"__name__": "parts", "__file__": str(RIG / play)}
    exec(compile(tree, play, "exec"), parts)
    return parts
