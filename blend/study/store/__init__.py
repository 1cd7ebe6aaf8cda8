"""The study file, its earlier formats, and saving as you work. No other package holds SQL."""
