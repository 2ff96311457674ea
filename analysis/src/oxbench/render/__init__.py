"""Numbers, sentences, tables and plots, in each format. Nothing is concluded here."""
