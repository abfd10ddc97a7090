"""The code generated from decision.proto."""
