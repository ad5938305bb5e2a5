"""Each customer's records: who they are, what is kept, and what changes or erases it."""
