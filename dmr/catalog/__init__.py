"""Reads for a viewer, shared by the tools and the portal. Every query joins `visible_repositories`."""
