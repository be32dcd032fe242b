"""Turns files into Markdown, with one module or package for each format. It runs only in the sandbox."""
