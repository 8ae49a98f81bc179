# A paragraph a class, by target, in our own words. The ideas are from Glinz (2007), ISO/IEC 25010, and
# Haley, Laney, Moffett and Nuseibeh (2008).
fr_nfr:
  functional: &functional >-
    The behaviour that is expected of the system: which inputs or events it reacts to, what it computes,
    stores, shows or sends, and which tasks users can carry out with it. One can check such a requirement by
    giving a stimulus and looking at the result. It says what happens, and leaves open how fast, how safely
    or how conveniently.
  non-functional: >-
    An attribute of the system or a constraint on it. Attributes are timing, volume and throughput, and
    qualities such as usability, reliability, availability, security, maintainability and portability.
    Constraints narrow the possible solutions for legal, physical, organisational or technical reasons. The
    requirement may mention a function, but exists to say how well or within which limits it is performed.
security:
  security: &security >-
    The protection of an asset against harm that someone could cause on purpose. Such a requirement limits
    the system's functions so that data and services stay confidential, intact and available, and so that
    actions can be traced to their author. It includes the means to that end: authentication, authorisation,
    cryptography, keys and certificates, audit records and the detection of tampering.
  non-security: >-
    Anything that would be needed just as much if nobody meant any harm. That covers ordinary features,
    business rules, data formats and interfaces, and qualities such as speed, ease of use or recovery from
    accidental faults. Mentioning users, accounts or valuable data does not by itself make a requirement one
    of protection.
functional:
  functional: *functional
  non-functional: >-
    No behaviour of its own. The requirement names no input, reaction, result or user task that the system
    has to provide. It only demands a quality of behaviour that is specified elsewhere, or restricts the
    technology, the process or the legal setting.
quality:
  quality: >-
    How well the system does its job, at least in part: its performance, compatibility, usability,
    reliability, security, maintainability or portability. The demand may be a measurable limit or a general
    goal, and it may stand in the same sentence as a function.
  non-quality: >-
    Only what the system does or which data it handles. No part of the requirement asks for speed, ease of
    use, dependability, protection, changeability or any other degree of goodness.
nfr_subclass:
  availability: >-
    Being ready for use when needed. Typical are shares of uptime, hours of service and limits on planned or
    unplanned downtime.
  fault tolerance: >-
    Working as intended although a part has failed. Typical are redundancy, fallback modes, and the recovery
    of data and service afterwards.
  legal: >-
    A constraint that comes from outside authority. Typical are statutes, regulations, contracts, licences
    and mandatory standards.
  look and feel: >-
    The impression that the interface makes. Typical are colours, fonts, layout, branding and tone, as
    distinct from how efficiently it is used.
  maintainability: >-
    The effort of modifying the system. Typical are modularity, testability, diagnosis, configuration, and
    the time to make or deploy a change.
  operational: >-
    The setting in which the system has to work. Typical are physical conditions, required infrastructure,
    and cooperation with neighbouring systems.
  performance: >-
    Time behaviour and resource use under a stated load. Typical are response times, processing rates, and
    limits on memory or bandwidth.
  portability: >-
    The ease of moving to another environment. Typical are several operating systems, browsers or devices,
    installation, and replacing a component.
  scalability: >-
    Coping with growth. Typical are rising numbers of users, transactions or records, and adding capacity
    without a redesign.
  security: *security
  usability: >-
    How effectively and comfortably people reach their goals. Typical are learning time, clarity, protection
    from mistakes, help and accessibility.
other: >-
  Something else: a function, another quality or a constraint. The concern of the first class is absent or
  comes up only in passing.
