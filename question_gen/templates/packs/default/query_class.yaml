# What is ...? The answer is a leaf class. A description that leaves the catalog fewer than three is never used.
format_version: 1
describe:
  # Anchors that their words alone single out. A form that is listed twice is tried twice as often.
  A: &anchor [class, class, hypernym, color, color class, color hypernym]
  B: *anchor
  C: *anchor
  # Anchors that a relation leads to.
  M: &found [object, object, class, hypernym, color, color class]
  N: *found
  # An anchor that may have others of its kind. To some, "the same kind as the purple toy" is any toy.
  K: [color class, color class, color]
  # An anchor that does not name its color.
  U: [class, class, hypernym]
  X: [object, object, color, hypernym]
templates:
  - name: class_of_color
    program: query_class(the(X))
    describe: {X: [color]}
    text: &plain
      - What is {the X} [called]?
      - What is {the X} in the scene?
      - There is one {X} in the scene. What is it [called]?
  - name: class_of_hypernym
    program: query_class(the(X))
    describe: {X: [hypernym]}
    text: *plain
  - name: class_of_either_color
    program: query_class(unique(union(filter_color(scene, P), filter_color(scene, Q))))
    text:
      - Just one object is either {P} or {Q}. What is it [called]?
      - What is the only object that is either {P} or {Q}?
  - name: class_of_either_hypernym
    program: query_class(unique(union(all(X), all(Y))))
    describe: {X: [hypernym], Y: [hypernym]}
    text:
      - Just one object is {a X} or {a Y}. What is it [called]?
      - What is the only object that is either {a X} or {a Y}?
  - name: class_of_color_or_hypernym
    program: query_class(unique(union(filter_color(scene, P), all(X))))
    describe: {X: [hypernym]}
    text:
      - Just one object is {P} or is {a X}. What is it [called]?
      - What is the only object that is {P} or is {a X}?
  - name: class_of_same_color
    program: query_class(the(X, same_color(the(U))))
    describe: {X: [object, object, hypernym]}
    text:
      - What is {the X} that shares its color with {the U}?
      - One {X} shares its color with {the U}. What is that one [called]?

  - name: class_of_related
    program: query_class(unique(relate(the(A), R)))
    text:
      - What is the [object|thing] [that is] {R} {the A}?
      - What kind of object is {R} {the A}?
      - There is one object {R} {the A}. What is that one [called]?
  - name: class_of_color_related
    program: query_class(the(X, relate(the(A), R)))
    describe: {X: [color]}
    text: &related
      - What is {the X} [that is] {R} {the A}?
      - There is one {X} {R} {the A}. What is that one [called]?
  - name: class_of_hypernym_related
    program: query_class(the(X, relate(the(A), R)))
    describe: {X: [hypernym, hypernym, color hypernym]}
    text: *related
  - name: class_of_either_hypernym_related
    program: query_class(unique(intersect(relate(the(A), R), union(all(X), all(Y)))))
    describe: {X: [hypernym], Y: [hypernym]}
    text:
      - Just one object {R} {the A} is {a X} or {a Y}. What is it [called]?
      - Of the objects {R} {the A}, one is {a X} or {a Y}. What is that one [called]?
  - name: class_of_either_color_related
    program: query_class(unique(intersect(relate(the(A), R), union(filter_color(scene, P), filter_color(scene, Q)))))
    text:
      - Just one object {R} {the A} is either {P} or {Q}. What is it [called]?
      - Of the objects {R} {the A}, one is either {P} or {Q}. What is that one [called]?
  - name: class_two_hops
    program: query_class(the(X, relate(the(M, relate(the(A), R)), S)))
    text:
      - Find {the M} {R} {the A}. What is {the X} {S} the one you found?
      - There is one {M} {R} {the A}. What is {the X} {S} that one?
  - name: class_three_hops
    program: query_class(the(X, relate(the(N, relate(the(M, relate(the(A), R)), S)), T)))
    text:
      - Find {the M} {R} {the A}, then {the N} {S} that one. What is {the X} {T} the last one you found?
      - Start at {the A}, go to {the M} {R} it, and go on to {the N} {S} that. What is {the X} {T} the object you reach?
  - name: class_of_both
    program: query_class(the(X, intersect(relate(the(A), R), relate(the(B), S))))
    text:
      - What is {the X} that is both {R} {the A} and {S} {the B}?
      - One {X} is both {R} {the A} and {S} {the B}. What is it [called]?
  - name: class_related_to_both
    program: query_class(the(X, relate(the(M, intersect(relate(the(A), R), relate(the(B), S))), T)))
    text:
      - Find {the M} that is both {R} {the A} and {S} {the B}. What is {the X} {T} the one you found?
      - One {M} is both {R} {the A} and {S} {the B}. What is {the X} {T} that one?
  - name: class_of_two_hops_and_related
    program: query_class(the(X, intersect(relate(the(M, relate(the(A), R)), S), relate(the(B), T))))
    text:
      - Find {the M} {R} {the A}. What is {the X} that is both {S} the one you found and {T} {the B}?
      - There is one {M} {R} {the A}. What is {the X} that is both {S} that one and {T} {the B}?
  - name: class_related_to_same_color
    program: query_class(the(X, relate(the(M, same_color(the(U))), R)))
    describe: {M: [object, class, hypernym]}
    text:
      - Find {the M} that shares its color with {the U}. What is {the X} {R} the one you found?
      - One {M} shares its color with {the U}. What is {the X} {R} that one?
  - name: class_related_to_same_class
    program: query_class(the(X, relate(the(M, same_class(the(K))), R)))
    describe: {M: [object]}
    text:
      - Find the other {M} of the same kind as {the K}. What is {the X} {R} the one you found?
      - One other {M} is of the same type as {the K}. What is {the X} {R} that one?
  - name: class_of_same_color_as_related
    program: query_class(the(X, same_color(the(M, relate(the(A), R)))))
    describe: {X: [object, object, hypernym], M: [object, class, hypernym]}
    text:
      - Find {the M} {R} {the A}. What is {the X} that shares its color with the one you found?
      - There is one {M} {R} {the A}. What is {the X} that shares its color with that one?
  - name: class_of_related_and_same_color
    program: query_class(unique(intersect(relate(the(A), R), same_color(the(U)))))
    text:
      - What is the object that is {R} {the A} and shares its color with {the U}?
      - One object {R} {the A} shares its color with {the U}. What is that one [called]?
