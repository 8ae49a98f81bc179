"""Ask a language model: three back ends, an answer cache, and what the answers cost."""
