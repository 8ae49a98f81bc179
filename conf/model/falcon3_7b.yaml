name: tiiuae/Falcon3-7B-Instruct
