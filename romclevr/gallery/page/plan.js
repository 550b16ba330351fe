// A scene from above, turned so that left, right, front and behind are as the questions mean them.
"use strict";

// In the plan's own units, with (0, 0) at its middle.
const PLAN = { half: 160, disc: 108, cameras: 138 };

function planOf(scene, marks) {
  const { centre, radius } = groundDisc(scene);
  const scale = PLAN.disc / radius;
  const onPlan = ([x, y]) => {
    const offset = [x - centre[0], y - centre[1]];
    return [scale * dot(offset, scene.right), -scale * dot(offset, scene.away)];
  };
  const footprints = scene.objects.map((object) => convexHull(object.corners.map(onPlan)));
  const cameras = scene.cameras.map((camera) => onPlan(camera.position));
  const sightLines = [...marks].flatMap(([index, role]) =>
    scene.objects[index].views.map(
      ({ state }, view) => state === "hidden" && sightLine(centreOf(footprints[index]), cameras[view], role),
    ),
  );
  const objects = footprints.map((footprint, index) =>
    svg(
      `path.footprint.${marks.get(index) ?? (marks.size ? "faded" : "")}`,
      { d: rounded(footprint), fill: paintOf(scene.objects[index]), "data-object": index },
      svg("title", {}, nameOf(scene.objects[index])),
    ),
  );
  return svg(
    "svg.plan",
    { viewBox: `${-PLAN.half} ${-PLAN.half} ${2 * PLAN.half} ${2 * PLAN.half}`, role: "img" },
    svg("title", {}, "The scene from above"),
    svg("circle.disc", { r: PLAN.disc }),
    [1, 2].map((ring) => svg("circle.ring", { r: (ring * PLAN.disc) / 3 })),
    objects,
    sightLines,
    cameras.map((position, view) => cameraIcon(scene.cameras[view], position, view)),
    compass(),
    scaleBar(scale),
  );
}

/** A far camera is drawn at the plan's edge, on its true bearing. */
function drawnPosition([x, y]) {
  const shrink = Math.min(PLAN.cameras / Math.hypot(x, y), 1);
  return [x * shrink, y * shrink];
}

/** From a hidden object towards the camera's true position, so that it crosses what hides it. */
function sightLine(from, camera, role) {
  const towards = [camera[0] - from[0], camera[1] - from[1]];
  const [a, b, c] = [dot(towards, towards), dot(from, towards), dot(from, from) - PLAN.cameras ** 2];
  const share = Math.min((-b + Math.sqrt(b * b - a * c)) / a, 1) || 0;
  return svg(`path.sight.${role}`, {
    d: polyline([from, from.map((start, axis) => start + share * towards[axis])]),
  });
}

function cameraIcon(camera, position, view) {
  const [x, y] = drawnPosition(position);
  const isOverhead = Math.hypot(x, y) < PLAN.disc / 2;
  const degrees = (Math.atan2(-y, -x) * 180) / Math.PI;
  return svg(
    "g.camera",
    { transform: `translate(${x} ${y})`, "data-view": view },
    svg("title", {}, camera.name),
    !isOverhead && svg("path", { d: "M0 0L27 -12A30 30 0 0 1 27 12z", transform: `rotate(${degrees})` }),
    svg("circle", { r: 11 }),
    svg("text", {}, `${view + 1}`),
  );
}

function compass() {
  const word = (text, x, y) => svg("text", { x, y }, text);
  return svg(
    "g.compass",
    { transform: `translate(${PLAN.half - 46} ${PLAN.half - 30})` },
    svg("path", { d: "M-9 0H9M0 -9V9" }),
    [word("left", -22, 0), word("right", 26, 0), word("behind", 0, -17), word("front", 0, 17)],
  );
}

/** `scale` is the plan's units to a metre. */
function scaleBar(scale) {
  const longest = 70 / scale;
  const power = 10 ** Math.floor(Math.log10(longest));
  const metres = [5, 2, 1].find((digit) => digit * power <= longest) * power;
  return svg(
    "g.compass",
    { transform: `translate(${12 - PLAN.half} ${PLAN.half - 14})` },
    svg("path", { d: `M0 -4V0H${metres * scale}V-4` }),
    svg(
      "text",
      { x: (metres * scale) / 2, y: -11 },
      metres < 1 ? `${+(100 * metres).toFixed(2)} cm` : `${metres} m`,
    ),
  );
}
