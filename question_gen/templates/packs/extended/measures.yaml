# Distances, heights and numbers.
format_version: 1
describe:
  A: &anchor [class, class, hypernym, color, color class, color hypernym]
  B: *anchor
  C: *anchor
  X: &counted [class, hypernym, color, color class]
  Y: *counted
templates:
  - name: color_of_nearest
    program: query_color(unique(nearest(all(X), the(A))))
    describe: {X: [object, object, class, hypernym]}
    text:
      - What color is {the X} [nearest|closest] to {the A}?
      - What is the color of {the X} that stands [nearest|closest] to {the A}?
  - name: class_of_nearest
    program: query_class(unique(nearest(all(X), the(A))))
    describe: {X: [object, object, color, hypernym]}
    text:
      - What is {the X} [nearest|closest] to {the A}?
      - Find {the X} [nearest|closest] to {the A}. What is it called?
  - name: color_of_farthest
    program: query_color(unique(farthest(all(X), the(A))))
    describe: {X: [object, object, class, hypernym]}
    text:
      - What color is {the X} farthest from {the A}?
      - What is the color of {the X} that stands farthest from {the A}?
  - name: class_of_farthest
    program: query_class(unique(farthest(all(X), the(A))))
    describe: {X: [object, object, color, hypernym]}
    text:
      - What is {the X} farthest from {the A}?
      - Find {the X} farthest from {the A}. What is it called?

  - name: exist_between
    program: exist(all(X, between(the(A), the(B))))
    describe: {X: [object, class, hypernym, color]}
    text:
      - Is there {any X} between {the A} and {the B}?
      - Does {a X} stand between {the A} and {the B}?
  - name: is_between
    program: contains(between(the(A), the(B)), the(C))
    text:
      - Is {the C} between {the A} and {the B}?
      - Does {the C} stand between {the A} and {the B}?
  - name: color_of_between
    program: query_color(unique(between(the(A), the(B))))
    text:
      - What color is the object between {the A} and {the B}?
      - One object stands between {the A} and {the B}. What color is it?
  - name: class_of_between
    program: query_class(unique(between(the(A), the(B))))
    text:
      - What is the object between {the A} and {the B}?
      - What stands between {the A} and {the B}?

  # Height is as the object rests: a hammer that lies flat is short.
  - name: is_taller
    program: contains(taller(the(A)), the(B))
    text:
      - As they are placed, is {the B} taller than {the A}?
      - Does {the B} reach higher above the ground than {the A}?
  - name: is_shorter
    program: contains(shorter(the(A)), the(B))
    text:
      - As they are placed, is {the B} shorter in height than {the A}?
      - Is the top of {the B} lower than the top of {the A}?
  - name: count_taller
    program: count(all(X, taller(the(A))))
    describe: {X: [object, object, hypernym, color]}
    text:
      - As they are placed, how many {plural X} are taller than {the A}?
      - How many {plural X} reach higher above the ground than {the A}?
  - name: count_shorter
    program: count(all(X, shorter(the(A))))
    describe: {X: [object, object, hypernym, color]}
    text:
      - As they are placed, how many {plural X} are shorter in height than {the A}?
      - How many {plural X} have their tops lower than the top of {the A}?

  - name: more_than
    program: greater_than(count(all(X)), count(all(Y)))
    text:
      - Are there more {plural X} than {plural Y}?
      - Is the number of {plural X} greater than the number of {plural Y}?
  - name: fewer_than
    program: less_than(count(all(X)), count(all(Y)))
    text:
      - Are there fewer {plural X} than {plural Y}?
      - Is the number of {plural X} less than the number of {plural Y}?
  - name: as_many_as
    program: equal_integer(count(all(X)), count(all(Y)))
    text:
      - Are there exactly as many {plural X} as {plural Y}?
      - Is the number of {plural X} the same as the number of {plural Y}?
  - name: more_on_one_side
    program: greater_than(count(relate(the(A), R)), count(relate(the(B), S)))
    text:
      - Are there more objects {R} {the A} than {S} {the B}?
      - Is the number of objects {R} {the A} greater than the number {S} {the B}?
