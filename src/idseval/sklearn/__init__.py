"""scikit-learn's metric functions, on idseval's kernels."""
