"""How many false statements the `claims` check catches, and how many true summaries it rejects."""
