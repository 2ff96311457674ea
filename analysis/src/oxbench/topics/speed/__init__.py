"""How fast each kernel is, beside the vendor's library and per joule."""
