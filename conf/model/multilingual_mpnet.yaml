name: sentence-transformers/paraphrase-multilingual-mpnet-base-v2
