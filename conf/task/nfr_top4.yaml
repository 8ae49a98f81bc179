name: nfr_top4
