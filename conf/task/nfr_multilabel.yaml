name: nfr_multilabel
