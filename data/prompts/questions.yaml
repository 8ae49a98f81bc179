# What the probe asks, by task. A task's targets share the questions, and each costs a pass of the model.
fr_nfr:
  - &topic
    text: "What is it about: a feature, security, performance, usability, reliability or a constraint?"
security:
  - *topic
  - text: Is this requirement related to security? Yes or no?
    yes_means: security
functional_quality: [*topic]
nfr_subclass: [*topic]
nfr_top4: [*topic]
nfr_multilabel: [*topic]
custom: "What is it about: $classes?"
many_classes: What is it about?
