"""What administrators configure: switches, repositories and grants."""
