# What color ...? A description that leaves the catalog fewer than three colors is never used.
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
  X: [object, object, class, hypernym]
templates:
  - name: color_of_class
    program: query_color(the(X))
    describe: {X: [class, hypernym]}
    text:
      - What color is {the X}?
      - What is the color of {the X}?
      - There is one {X} in the scene. What color is it?
  - name: color_of_either_class
    program: query_color(unique(union(all(X), all(Y))))
    describe: {X: [class, hypernym], Y: [class, hypernym]}
    text:
      - Just one object is {a X} or {a Y}. What color is it?
      - What color is the only object that is either {a X} or {a Y}?
  - name: color_of_same_class
    program: query_color(unique(same_class(the(K))))
    text:
      - What color is the other object of the same kind as {the K}?
      - One other object is of the same type as {the K}. What color is that one?

  - name: color_of_related
    program: query_color(unique(relate(the(A), R)))
    text:
      - What color is the [object|thing] [that is] {R} {the A}?
      - What is the color of the object {R} {the A}?
      - There is one object {R} {the A}. What color is that one?
  - name: color_of_class_related
    program: query_color(the(X, relate(the(A), R)))
    describe: {X: [class, hypernym]}
    text:
      - What color is {the X} [that is] {R} {the A}?
      - What is the color of {the X} {R} {the A}?
      - There is one {X} {R} {the A}. What color is that one?
  - name: color_of_either_class_related
    program: query_color(unique(intersect(relate(the(A), R), union(all(X), all(Y)))))
    describe: {X: [class, hypernym], Y: [class, hypernym]}
    text:
      - Just one object {R} {the A} is {a X} or {a Y}. What color is it?
      - Of the objects {R} {the A}, one is {a X} or {a Y}. What is the color of that one?
  - name: color_two_hops
    program: query_color(the(X, relate(the(M, relate(the(A), R)), S)))
    text:
      - Find {the M} {R} {the A}. What color is {the X} {S} the one you found?
      - There is one {M} {R} {the A}. What is the color of {the X} {S} that one?
  - name: color_three_hops
    program: query_color(the(X, relate(the(N, relate(the(M, relate(the(A), R)), S)), T)))
    text:
      - Find {the M} {R} {the A}, then {the N} {S} that one. What color is {the X} {T} the last one you found?
      - Start at {the A}, go to {the M} {R} it, and go on to {the N} {S} that. What color is {the X} {T} the object you reach?
  - name: color_of_both
    program: query_color(unique(intersect(relate(the(A), R), relate(the(B), S))))
    text:
      - What color is the object that is both {R} {the A} and {S} {the B}?
      - One object is both {R} {the A} and {S} {the B}. What is its color?
  - name: color_of_class_both
    program: query_color(the(X, intersect(relate(the(A), R), relate(the(B), S))))
    describe: {X: [class, hypernym]}
    text:
      - What color is {the X} that is both {R} {the A} and {S} {the B}?
      - One {X} is both {R} {the A} and {S} {the B}. What is its color?
  - name: color_related_to_both
    program: query_color(the(X, relate(the(M, intersect(relate(the(A), R), relate(the(B), S))), T)))
    text:
      - Find {the M} that is both {R} {the A} and {S} {the B}. What color is {the X} {T} the one you found?
      - One {M} is both {R} {the A} and {S} {the B}. What is the color of {the X} {T} that one?
  - name: color_of_two_hops_and_related
    program: query_color(the(X, intersect(relate(the(M, relate(the(A), R)), S), relate(the(B), T))))
    text:
      - Find {the M} {R} {the A}. What color is {the X} that is both {S} the one you found and {T} {the B}?
      - There is one {M} {R} {the A}. What is the color of {the X} that is both {S} that one and {T} {the B}?
  - name: color_related_to_same_color
    program: query_color(the(X, relate(the(M, same_color(the(U))), R)))
    describe: {M: [object, class, hypernym]}
    text:
      - Find {the M} that shares its color with {the U}. What color is {the X} {R} the one you found?
      - One {M} shares its color with {the U}. What is the color of {the X} {R} that one?
  - name: color_related_to_same_class
    program: query_color(the(X, relate(the(M, same_class(the(K))), R)))
    describe: {M: [object]}
    text:
      - Find the other {M} of the same kind as {the K}. What color is {the X} {R} the one you found?
      - One other {M} is of the same type as {the K}. What is the color of {the X} {R} that one?
  - name: color_of_same_class_as_related
    program: query_color(unique(same_class(the(M, relate(the(A), R)))))
    describe: {M: [object, color]}
    text:
      - Find {the M} {R} {the A}. What color is the other object of the same kind as the one you found?
      - Find {the M} {R} {the A}, then the other object of that type. What color is the last one you found?
