# Is there ...? Chains of relations take several sentences, so that no phrase can attach to two nouns.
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
  X: [object, class, hypernym, color, color class, color hypernym]
templates:
  - name: exist_class
    program: exist(all(X))
    describe: {X: [class, hypernym]}
    text: &exist
      - Is there {any X} [in the scene]?
      - Does the scene [contain|include] {any X}?
      - Are there any {plural X} [in the scene]?
  - name: exist_color
    program: exist(all(X))
    describe: {X: [color]}
    text: *exist
  - name: exist_color_class
    program: exist(all(X))
    describe: {X: [color class, color hypernym]}
    text: *exist
  - name: exist_either_class
    program: exist(union(all(X), all(Y)))
    describe: {X: [class, hypernym], Y: [class, hypernym, color class]}
    text:
      - Is there at least one object that is {a X} or {a Y}?
      - Is any object in the scene {a X} or {a Y}?
  - name: exist_either_color
    program: exist(all(X, union(filter_color(scene, P), filter_color(scene, Q))))
    describe: {X: [object, class, hypernym]}
    text:
      - Is there {any X} that is either {P} or {Q}?
      - Is at least one {X} either {P} or {Q}?
  - name: exist_color_of_either_class
    program: exist(all(X, union(all(Y), all(Z))))
    describe: {X: [color], Y: [class, hypernym], Z: [class, hypernym]}
    text:
      - Is there {a X} that is either {a Y} or {a Z}?
      - Are there any {plural X} that are {plural Y} or {plural Z}?
  - name: exist_same_color
    program: exist(same_color(the(U)))
    text:
      - Is there another object of the same color as {the U}?
      - Does any other object have the same color as {the U}?
      - Does {the U} share its color with anything else?
  - name: exist_class_same_color
    program: exist(all(X, same_color(the(U))))
    describe: {X: [class, hypernym]}
    text:
      - Not counting {the U} itself, is there {any X} of the same color?
      - Is there {any X}, other than {the U}, that has the same color?
  - name: exist_same_class
    program: exist(same_class(the(K)))
    text:
      - Is there another object of the same kind as {the K}?
      - Is any other object of the same type as {the K}?
  - name: exist_color_same_class
    program: exist(all(X, same_class(the(K))))
    describe: {X: [color]}
    text:
      - Is there {a X} of the same kind as {the K}?
      - Is any {X} of the same type as {the K}?
  - name: exist_same_color_of_same_class
    program: exist(all(X, same_color(the(M, same_class(the(K))))))
    describe: {X: [object, object, class, hypernym], M: [object]}
    text:
      - Find the other {M} of the same kind as {the K}. Not counting the one you found, is there {any X} of its color?
      - One other {M} is of the same type as {the K}. Apart from that one, is there {any X} of its color?
  - name: exist_same_class_of_same_color
    program: exist(same_class(the(M, same_color(the(U)))))
    describe: {M: [object]}
    text:
      - Find {the M} that shares its color with {the U}. Is there another object of the same kind as the one you found?
      - One {M} shares its color with {the U}. Is any other object of the same type as that one?
  - name: exist_class_or_same_color
    program: exist(union(all(X), same_color(the(U))))
    describe: {X: [class, hypernym]}
    text:
      - Is there at least one {X}, or at least one other object of the same color as {the U}?
      - Does the scene have {any X}, another object of the same color as {the U}, or both?

  - name: exist_related
    program: exist(relate(the(A), R))
    text:
      - Is there [anything|any object] {R} {the A}?
      - Are there any objects {R} {the A}?
      - Does {the A} have anything {R} it?
  - name: exist_class_related
    program: exist(all(X, relate(the(A), R)))
    describe: {X: [class, hypernym]}
    text: &related
      - Is there {any X} {R} {the A}?
      - Are there any {plural X} {R} {the A}?
      - Does {the A} have {any X} {R} it?
  - name: exist_color_related
    program: exist(all(X, relate(the(A), R)))
    describe: {X: [color]}
    text: *related
  - name: exist_color_class_related
    program: exist(all(X, relate(the(A), R)))
    describe: {X: [color class, color hypernym]}
    text: *related
  - name: exist_two_hops
    program: exist(all(X, relate(the(M, relate(the(A), R)), S)))
    text:
      - Find {the M} {R} {the A}. Is there {any X} {S} the one you found?
      - Does {the M} {R} {the A} have {any X} {S} it?
      - There is one {M} {R} {the A}. Are there any {plural X} {S} that one?
  - name: exist_three_hops
    program: exist(all(X, relate(the(N, relate(the(M, relate(the(A), R)), S)), T)))
    text:
      - Find {the M} {R} {the A}, then {the N} {S} that one. Is there {any X} {T} the last one you found?
      - Start at {the A}, go to {the M} {R} it, and go on to {the N} {S} that. Are there any {plural X} {T} the object you reach?
  - name: exist_both
    program: exist(all(X, intersect(relate(the(A), R), relate(the(B), S))))
    text:
      - Is there {any X} that is both {R} {the A} and {S} {the B}?
      - Are any {plural X} both {R} {the A} and {S} {the B}?
  - name: exist_either_related
    program: exist(all(X, union(relate(the(A), R), relate(the(B), S))))
    text:
      - Is there {any X} that is {R} {the A}, {S} {the B}, or both?
      - Is at least one {X} {R} {the A} or {S} {the B}?
  - name: exist_related_to_same_color
    program: exist(all(X, relate(the(M, same_color(the(U))), R)))
    describe: {M: [object, class, hypernym]}
    text:
      - Find {the M} that shares its color with {the U}. Is there {any X} {R} the one you found?
      - One {M} shares its color with {the U}. Are there any {plural X} {R} that one?
  - name: exist_same_color_as_related
    program: exist(all(X, same_color(the(M, relate(the(A), R)))))
    describe: {X: [object, class, hypernym], M: [object, class, hypernym]}
    text:
      - There is one {M} {R} {the A}. Apart from that one, is there {any X} of its color?
      - Find {the M} {R} {the A}. Not counting the one you found, is there {any X} of its color?
  - name: exist_same_class_as_related
    program: exist(same_class(the(M, relate(the(A), R))))
    describe: {M: [object, color]}
    text:
      - Find {the M} {R} {the A}. Is there another object of the same kind as the one you found?
      - There is one {M} {R} {the A}. Is any other object of the same type as that one?
  - name: exist_related_and_same_color
    program: exist(intersect(relate(the(A), R), same_color(the(U))))
    text:
      - Not counting {the U} itself, is there an object of its color {R} {the A}?
      - Apart from {the U} itself, is any object of that color {R} {the A}?
