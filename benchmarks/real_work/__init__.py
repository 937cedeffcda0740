"""Recent commits of public projects as tasks, with each commit's own tests as the hidden truth.

tasks.jsonl    One commit a line. The task is its message and what it adds to the changelog, read from git.
patches.jsonl  One solver's work on one task a line, with the hidden tests that it fails.
answers.jsonl  One answer of a model a line, to the real prompt of the examiner, its mend or the reviewer.
"""
