// Objects' names on the views, placed where they cover least.
"use strict";

const MOST_NAMED = 4; // more labels than this would cover the picture
const LABEL_GAP_PX = 3;

/** A label for each object. Those of unmarked objects show only when pointed at. */
function labels(scene, view, marks) {
  return scene.objects.map((object, index) => {
    const role = marks.size <= MOST_NAMED ? (marks.get(index) ?? "") : "";
    const state = object.views[view].state === "hidden" ? "hidden" : "";
    return html(`span.label.${role}.${state}`, { "data-object": index }, nameOf(object));
  });
}

function overlapArea(a, b) {
  const across = Math.min(a.right, b.right) - Math.max(a.left, b.left);
  const down = Math.min(a.bottom, b.bottom) - Math.max(a.top, b.top);
  return Math.max(across, 0) * Math.max(down, 0);
}

/** Places inside `bounds` for a label of some size: above or below its object's shape, the nearest first. */
function placesAround(shape, { width, height }, bounds) {
  const within = (value, least, most) => Math.max(Math.min(value, most - LABEL_GAP_PX), least + LABEL_GAP_PX);
  const left = within(shape.left + (shape.width - width) / 2, bounds.left, bounds.right - width);
  const pitch = height + LABEL_GAP_PX;
  return range(MOST_NAMED)
    .flatMap((rows) => [shape.top - (rows + 1) * pitch, shape.bottom + LABEL_GAP_PX + rows * pitch])
    .map((top) => new DOMRect(left, within(top, bounds.top, bounds.bottom - height), width, height));
}

/** The frames must be on the page, since this measures what is drawn. */
function placeLabels() {
  for (const frame of document.querySelectorAll(".stage .frame")) {
    const bounds = frame.getBoundingClientRect();
    const rects = (selector) =>
      [...frame.parentElement.querySelectorAll(selector)].map((one) => one.getBoundingClientRect());
    const marked = rects("svg :is(.target, .anchor)");
    const placed = rects(".view-name, figcaption");
    for (const label of frame.querySelectorAll(".label")) {
      const shape = rects(`svg [data-object="${label.dataset.object}"]`).at(-1); // its ghost, if it has one
      label.hidden = !shape;
      if (!shape) continue;
      const covered = (place, others) => others.reduce((sum, other) => sum + overlapArea(place, other), 0);
      // Covering a label is far worse than covering an object, and each step away costs a little.
      const cost = (place, order) => 20 * covered(place, placed) + covered(place, marked) + 120 * order;
      const places = placesAround(shape, label.getBoundingClientRect(), bounds);
      const costs = places.map(cost);
      const best = places[costs.indexOf(Math.min(...costs))];
      label.style.translate = `${best.left - bounds.left}px ${best.top - bounds.top}px`;
      if (label.matches(".target, .anchor")) placed.push(best);
    }
  }
}
