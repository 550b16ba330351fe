# How many ...? The noun is always plural, whatever the answer.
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
  X: [object, object, class, hypernym, color, color hypernym]
templates:
  - name: count_class
    program: count(all(X))
    describe: {X: [class, hypernym]}
    text: &count
      - How many {plural X} are there [in the scene]?
      - How many {plural X} does the scene [contain|include]?
      - What is the number of {plural X} [in the scene]?
  - name: count_color
    program: count(all(X))
    describe: {X: [color]}
    text: *count
  - name: count_color_class
    program: count(all(X))
    describe: {X: [color class, color hypernym]}
    text: *count
  - name: count_either_class
    program: count(union(all(X), all(Y)))
    describe: {X: [class, hypernym], Y: [class, hypernym, color class]}
    text:
      - How many objects are {plural X} or {plural Y}?
      - What is the number of objects that are {plural X} or {plural Y}?
  - name: count_either_color
    program: count(all(X, union(filter_color(scene, P), filter_color(scene, Q))))
    describe: {X: [object, object, hypernym, class]}
    text:
      - How many {plural X} are [either] {P} or {Q}?
      - What is the number of {plural X} that are [either] {P} or {Q}?
  - name: count_color_or_class
    program: count(union(filter_color(scene, P), all(X)))
    describe: {X: [class, hypernym]}
    text:
      - How many objects are {P}, or are {plural X}, or both?
      - Counting each object once, how many are {P} or are {plural X}?
  - name: count_same_color
    program: count(same_color(the(U)))
    text:
      - How many other objects have the same color as {the U}?
      - With how many other objects does {the U} share its color?
      - What is the number of other objects that have the same color as {the U}?
  - name: count_class_same_color
    program: count(all(X, same_color(the(U))))
    describe: {X: [class, hypernym]}
    text:
      - Not counting {the U} itself, how many {plural X} have its color?
      - How many {plural X}, apart from {the U} itself, have the same color as it?
  - name: count_same_class
    program: count(same_class(the(K)))
    text:
      - How many other objects are of the same kind as {the K}?
      - Not counting {the K} itself, how many objects are of its type?
  - name: count_class_or_same_color
    program: count(union(all(X), same_color(the(U))))
    describe: {X: [class, hypernym]}
    text:
      - How many objects are {plural X}, or are other objects of the same color as {the U}, or both?
      - Counting each object once, how many are {plural X} or are other objects of the same color as {the U}?

  - name: count_related
    program: count(relate(the(A), R))
    text:
      - How many [objects|things] are [there] {R} {the A}?
      - What is the number of objects {R} {the A}?
      - How many objects does {the A} have {R} it?
  - name: count_class_related
    program: count(all(X, relate(the(A), R)))
    describe: {X: [class, hypernym]}
    text: &related
      - How many {plural X} are [there] {R} {the A}?
      - What is the number of {plural X} {R} {the A}?
      - How many {plural X} does {the A} have {R} it?
  - name: count_color_related
    program: count(all(X, relate(the(A), R)))
    describe: {X: [color, color, color class, color hypernym]}
    text: *related
  - name: count_two_hops
    program: count(all(X, relate(the(M, relate(the(A), R)), S)))
    text:
      - Find {the M} {R} {the A}. How many {plural X} are {S} the one you found?
      - There is one {M} {R} {the A}. How many {plural X} are {S} that one?
      - How many {plural X} does {the M} {R} {the A} have {S} it?
  - name: count_three_hops
    program: count(all(X, relate(the(N, relate(the(M, relate(the(A), R)), S)), T)))
    text:
      - Find {the M} {R} {the A}, then {the N} {S} that one. How many {plural X} are {T} the last one you found?
      - Start at {the A}, go to {the M} {R} it, and go on to {the N} {S} that. How many {plural X} are {T} the object you reach?
  - name: count_both
    program: count(all(X, intersect(relate(the(A), R), relate(the(B), S))))
    text:
      - How many {plural X} are both {R} {the A} and {S} {the B}?
      - What is the number of {plural X} that are both {R} {the A} and {S} {the B}?
  - name: count_either_related
    program: count(all(X, union(relate(the(A), R), relate(the(B), S))))
    text:
      - How many {plural X} are {R} {the A}, {S} {the B}, or both?
      - Counting each only once, how many {plural X} are {R} {the A} or {S} {the B}?
  - name: count_class_or_related
    program: count(union(all(X), relate(the(A), R)))
    describe: {X: [class, hypernym, color class]}
    text:
      - How many objects are {plural X}, or are {R} {the A}, or both?
      - Counting each object once, how many are {plural X} or are {R} {the A}?
  - name: count_related_to_same_color
    program: count(all(X, relate(the(M, same_color(the(U))), R)))
    describe: {M: [object, class, hypernym]}
    text:
      - Find {the M} that shares its color with {the U}. How many {plural X} are {R} the one you found?
      - One {M} shares its color with {the U}. How many {plural X} are {R} that one?
  - name: count_related_to_same_class
    program: count(all(X, relate(the(M, same_class(the(K))), R)))
    describe: {M: [object]}
    text:
      - Find the other {M} of the same kind as {the K}. How many {plural X} are {R} the one you found?
      - One other {M} is of the same type as {the K}. How many {plural X} are {R} that one?
  - name: count_same_color_as_related
    program: count(same_color(the(M, relate(the(A), R))))
    describe: {M: [object, class, hypernym]}
    text:
      - Find {the M} {R} {the A}. How many other objects have the same color as the one you found?
      - With how many other objects does {the M} {R} {the A} share its color?
  - name: count_same_class_as_related
    program: count(same_class(the(M, relate(the(A), R))))
    describe: {M: [object, color]}
    text:
      - Find {the M} {R} {the A}. How many other objects are of the same kind as the one you found?
      - There is one {M} {R} {the A}. How many other objects are of the same type as that one?
  - name: count_related_and_same_color
    program: count(intersect(relate(the(A), R), same_color(the(U))))
    text:
      - Not counting {the U} itself, how many objects of its color are {R} {the A}?
      - Apart from {the U} itself, how many objects of that color are {R} {the A}?
