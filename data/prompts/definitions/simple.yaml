# One line a class, by target. Each says what such a requirement is about.
fr_nfr:
  functional: A function that the system offers or a task that a user can do.
  non-functional: A quality such as speed, security, usability or reliability, or a constraint.
security:
  security: Passwords, encryption, access rights or defence against attacks.
  non-security: A function, speed, usability, reliability or another topic.
functional:
  functional: A function that the system offers or a task that a user can do.
  non-functional: Only a quality such as speed, usability or reliability, or a constraint.
quality:
  quality: A quality such as speed, security, usability or reliability.
  non-quality: Only a function that the system offers or a task that a user can do.
nfr_subclass:
  availability: Uptime, or the hours when the system must be in service.
  fault tolerance: Carrying on or recovering after a failure.
  legal: Laws, regulations, licences or standards to comply with.
  look and feel: Appearance, such as colours, layout and style.
  maintainability: How easily the system is changed, updated or repaired.
  operational: The environment it runs in and the systems it works with.
  performance: Speed, response time, throughput or use of resources.
  portability: Running on other platforms, devices or browsers.
  scalability: Growth in the number of users, the data or the load.
  security: Passwords, encryption, access rights or defence against attacks.
  usability: How easily people learn, understand and use the system.
# The second class of each target of nfr_multilabel.
other: A function of the system or another topic.
