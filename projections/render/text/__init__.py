"""Results as short readable text. Each function returns lines; the terminal escapes them."""
