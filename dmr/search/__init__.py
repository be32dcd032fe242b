"""All of search: the keyword index, the vectors, and ranking with both.

`word_search` finds the documents that hold every word, and `question_search` ranks them for a question. Both see only
what the viewer may see. The package writes the index and the vectors, and imports no other feature. Only `models`
reaches the network.
"""
