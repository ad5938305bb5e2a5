"""The networks that read a whole conversation, and the arrays that they are given."""
