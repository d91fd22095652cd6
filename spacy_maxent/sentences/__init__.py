"""The sentence boundary model: what it sees at each gap, its training and its decisions."""
