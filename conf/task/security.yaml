name: security
