"""A statistical mail filter for Postfix and Sendmail."""
