name: nfr_subclass
