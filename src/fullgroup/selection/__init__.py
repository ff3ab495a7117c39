"""Tool selection: questions, tools, a frozen reasoner and its outcomes."""
