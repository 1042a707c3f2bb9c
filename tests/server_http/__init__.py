"""The server's side of HTTP. It is compiled with sanitizers, and must exit without a leak."""
