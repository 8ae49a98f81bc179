name: google/flan-t5-large
