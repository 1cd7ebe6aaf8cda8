"""The checked dataset, its roles and folds, and the built-in examples."""
