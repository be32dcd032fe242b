"""The keyword index, the vectors, and ranking with both."""
