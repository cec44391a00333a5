"""The Nootropia ranker: a weighted network of terms (Nanas et al., as used by Spiliopoulos)."""
