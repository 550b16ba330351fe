# Questions about a named view. {V} reads "view 3", or "the overhead view" for a camera with a name.
format_version: 1
describe:
  A: &anchor [class, class, hypernym, color, color class, color hypernym]
  B: *anchor
  X: [object, object, class, hypernym, color]
templates:
  - name: exist_related_in_view
    program: exist(all(X, relate_in_view(the(A), R, V)))
    text:
      - Seen from {V}, is there {any X} {R} {the A}?
      - In {V}, are there any {plural X} {R} {the A}?
  - name: count_related_in_view
    program: count(all(X, relate_in_view(the(A), R, V)))
    text:
      - Seen from {V}, how many {plural X} are {R} {the A}?
      - In {V}, what is the number of {plural X} {R} {the A}?
  - name: color_of_related_in_view
    program: query_color(the(X, relate_in_view(the(A), R, V)))
    describe: {X: [object, class, hypernym]}
    text:
      - Seen from {V}, what color is {the X} {R} {the A}?
      - In {V}, what is the color of {the X} {R} {the A}?
  - name: class_of_related_in_view
    program: query_class(the(X, relate_in_view(the(A), R, V)))
    describe: {X: [object, color, hypernym]}
    text:
      - Seen from {V}, what is {the X} {R} {the A}?
      - In {V}, there is one {X} {R} {the A}. What is that one [called]?

  - name: view_that_hides
    program: query_hiding_view(the(A))
    text:
      - In which view is {the A} hidden?
      - Which view hides {the A} behind something else?
  - name: view_that_shows_best
    program: query_showing_view(the(A))
    text:
      - Which view shows the largest area of {the A}?
      - In which view does {the A} fill the most of the picture?
  - name: view_shows
    program: contains(filter_visible(scene, V), the(A))
    text:
      - Does {V} show {the A}?
      - Is {the A} visible in {V}?
  - name: count_shown
    program: count(filter_visible(all(X), V))
    text:
      - How many {plural X} does {V} show?
      - How many {plural X} are visible in {V}?
  - name: exist_hidden
    program: exist(filter_hidden(all(X), V))
    text:
      - Is {any X} hidden in {V}?
      - Does the scene have {any X} that is hidden in {V}?
  - name: color_of_hidden
    program: query_color(unique(filter_hidden(scene, V)))
    text:
      - What color is the object that is hidden in {V}?
      - One object is hidden in {V}. What color is it?
  - name: class_of_hidden
    program: query_class(unique(filter_hidden(scene, V)))
    text:
      - What is the object that is hidden in {V}?
      - One object is hidden in {V}. What is it [called]?
  - name: color_of_occluder
    program: query_color(unique(occluders(the(A), V)))
    text:
      - What color is the object that hides {the A} in {V}?
      - In {V}, {the A} is hidden. What color is the object that hides it?
  - name: class_of_occluder
    program: query_class(unique(occluders(the(A), V)))
    text:
      - What hides {the A} in {V}?
      - In {V}, what is {the A} hidden behind?
