"""`./dev fuzz --parsers`: libFuzzer on each parser, in search of crashes."""
