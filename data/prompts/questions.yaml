# What the probe asks, by task. A task's targets share the questions, and each costs a pass of the model.
fr_nfr:
  - &topic
    text: "What is it about: a feature, security, performance, usability, reliability or a constraint?"
  - &action
    text: Does it describe an action that the system performs or lets a user perform? Yes or no?
security:
  - *topic
  - text: Is this requirement related to security? Yes or no?
    yes_means: security
functional_quality: [*topic, *action]
nfr_subclass:
  - *topic
  - &subclass
    text: >-
      What is it about: availability, fault tolerance, legal, look and feel, maintainability, operational,
      performance, portability, scalability, security or usability?
nfr_top4: [*topic, *subclass]
nfr_multilabel: [*topic, *subclass]
custom: "What is it about: $classes?"
many_classes: What is it about?
