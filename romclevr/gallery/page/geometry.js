// The little geometry that drawing needs. Points are arrays.
"use strict";

// Bits 4, 2 and 1 of a corner's number say whether it is on the high side along x, y and z.
// Each face runs anticlockwise as seen from outside.
const BOX_FACES = [
  [1, 5, 7, 3],
  [0, 2, 6, 4],
  [0, 4, 5, 1],
  [2, 3, 7, 6],
  [0, 1, 3, 2],
  [4, 6, 7, 5],
];

const dot = (a, b) => a.reduce((sum, value, axis) => sum + value * b[axis], 0);
const centreOf = (points) =>
  points[0].map((_, axis) => points.reduce((sum, p) => sum + p[axis], 0) / points.length);
const turn = (a, b, c) => (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0]);
const polyline = (points) => `M${points.map(([x, y]) => `${x.toFixed(1)} ${y.toFixed(1)}`).join("L")}`;
const polygon = (points) => `${polyline(points)}z`;

/** World points as [x, y, depth], in the outlines' units. Null if any lies behind the camera. */
function inView(camera, points) {
  const projected = points.map((point) => {
    const [x, y, depth] = camera.projection.map((row) => dot(row, [...point, 1]));
    return [2 * (x / depth) + 1, 2 * (y / depth) + 1, depth];
  });
  return projected.every(([, , depth]) => depth > 0) ? projected : null;
}

/** The faces of a projected box that look at the camera. */
function frontFaces(corners) {
  return BOX_FACES.map((face) => face.map((corner) => corners[corner])).filter((face) => turn(...face) < 0);
}

function convexHull(points) {
  const sorted = points.toSorted((a, b) => a[0] - b[0] || a[1] - b[1]);
  const side = (ordered) => {
    const hull = [];
    for (const point of ordered) {
      while (hull.length > 1 && turn(hull.at(-2), hull.at(-1), point) <= 0) hull.pop();
      hull.push(point);
    }
    return hull.slice(0, -1);
  };
  return [...side(sorted), ...side(sorted.toReversed())];
}

/** A polygon with its corners rounded away, which suits round and square things about equally. */
function rounded(hull) {
  // A slightly tilted box has its corners in close pairs, which would stay sharp.
  const sides = hull.map(([x, y], index) => Math.hypot(x - hull.at(index - 1)[0], y - hull.at(index - 1)[1]));
  const points = hull.filter((_, index) => sides[index] >= 0.04 * Math.max(...sides));
  const midway = (index) => centreOf([points[index], points[(index + 1) % points.length]]);
  const curves = points.map((corner, index) => `Q${corner} ${midway(index)}`);
  return `M${midway(points.length - 1)}${curves.join("")}z`;
}

/** The middle of a scene's objects on the ground, and the radius in metres of a disc that holds them. */
function groundDisc(scene) {
  const corners = scene.objects.flatMap((object) => object.corners);
  const centre = [0, 1].map((axis) => {
    const along = corners.map((corner) => corner[axis]);
    return (Math.min(...along) + Math.max(...along)) / 2;
  });
  return { centre, radius: Math.max(...corners.map(([x, y]) => Math.hypot(x - centre[0], y - centre[1]))) };
}
