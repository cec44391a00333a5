"""The Nootropia ranker: a weighted network of terms."""
