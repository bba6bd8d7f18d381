"""Files that verbs write for people and for CI: HTML pages with their charts, and JUnit XML."""
