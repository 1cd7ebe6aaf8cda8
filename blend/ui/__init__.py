"""The dashboard. A page turns a gesture into a new study, and draws what the study gives."""
