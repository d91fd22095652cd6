"""n-gram language models on arrays of word ids. Nothing here knows of spaCy."""
