name: fr_nfr
