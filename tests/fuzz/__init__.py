"""`./dev fuzz`: random graphs in search of wrong answers, and libFuzzer in search of crashes."""
