"""Reading a reply as a person would, and grading it."""
