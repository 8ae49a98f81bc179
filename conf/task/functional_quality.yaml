name: functional_quality
