"""Token attributes and templates: Docs in, feature ids out."""
