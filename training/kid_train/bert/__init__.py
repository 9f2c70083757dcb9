"""KID (BERT): the same parser, which also reads what BERT makes of each token."""
