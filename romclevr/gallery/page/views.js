// A scene's views, with marked objects outlined, and drawn as ghosts where they are hidden.
"use strict";

const GRID_LINES = 4; // on each side of the middle, in a sketch

/** A detailed view also has labels and a caption, and its objects can be pointed at. */
function viewsOf(scene, marks, { detailed }) {
  const columns = Math.ceil(Math.sqrt(scene.cameras.length));
  const figures = scene.cameras.map((camera, view) => {
    const frame = html(
      "div.frame",
      { style: { "aspect-ratio": `${camera.width} / ${camera.height}` } },
      camera.image && html("img", { src: camera.image, alt: `${scene.id}, ${camera.name}`, loading: "lazy" }),
      overlay(scene, view, marks, detailed),
      detailed && [html("span.view-name", {}, numberedName(camera, view)), labels(scene, view, marks)],
    );
    return html("figure.view", { "data-view": view }, frame, detailed && caption(scene, view, marks));
  });
  // Three wide views fill a square if the first takes a whole row.
  const [first] = scene.cameras;
  const leads = scene.cameras.length === 3 && first.width > first.height;
  return html(`div.views.${leads ? "first-leads" : ""}`, { style: { "--columns": columns } }, figures);
}

/** The plan and the table know a camera by its number. */
function numberedName({ name }, view) {
  return name.endsWith(` ${view + 1}`) ? name : `${view + 1} · ${name}`;
}

function overlay(scene, view, marks, detailed) {
  const camera = scene.cameras[view];
  const [width, height] = [2 * camera.width, 2 * camera.height];
  const sights = scene.objects.map((object, index) => ({
    ...object.views[view],
    index,
    role: marks.get(index) ?? "",
    box: inView(camera, object.corners),
  }));
  const marked = sights.filter((sight) => sight.role);
  const lit = marked.map((sight) => sight.outline ?? "").join("");
  return svg(
    "svg",
    { viewBox: `0 0 ${width} ${height}`, "aria-hidden": true },
    !camera.image && sketch(scene, camera, sights),
    camera.image && marks.size > 0 && svg("path.shade", { d: `M0 0H${width}V${height}H0z${lit}` }),
    (detailed ? sights : marked).map(outline),
    (detailed ? sights : marked).map(ghost),
  );
}

function outline({ index, role, state, outline: traced, box }) {
  // With no mask to trace, the object's box stands in for its shape.
  const path = traced ?? (state === "seen" && box && polygon(convexHull(box)));
  return path ? svg(`path.outline.${role}`, { d: path, "data-object": index }) : null;
}

function ghost({ index, role, state, box }) {
  if (state !== "hidden" || !box) return null;
  return svg(
    `g.ghost.${role}`,
    { "data-object": index },
    svg("path.edges", { d: frontFaces(box).map(polygon).join("") }),
    svg("path.rim", { d: polygon(convexHull(box)) }),
  );
}

/** Stands in for a missing image: the objects' boxes on a grid, the farthest drawn first. */
function sketch(scene, camera, sights) {
  const {
    centre: [x, y],
    radius,
  } = groundDisc(scene);
  const lines = range(2 * GRID_LINES + 1).flatMap((line) => {
    const offset = radius * (line / GRID_LINES - 1);
    return [
      inView(camera, [
        [x + offset, y - radius, 0],
        [x + offset, y + radius, 0],
      ]),
      inView(camera, [
        [x - radius, y + offset, 0],
        [x + radius, y + offset, 0],
      ]),
    ];
  });
  const boxes = sights.filter(({ box }) => box).sort((a, b) => centreOf(b.box)[2] - centreOf(a.box)[2]);
  return [
    svg("path.ground", { d: lines.filter(Boolean).map(polyline).join("") }),
    boxes.map(({ index, box }) => [
      svg("path", { d: polygon(convexHull(box)), fill: paintOf(scene.objects[index]) }),
      frontFaces(box).map((face, order) =>
        svg("path.face", { d: polygon(face), "fill-opacity": 0.17 * order }),
      ),
    ]),
  ];
}

function caption(scene, view, marks) {
  const notes = [...marks].map(([index, role]) => {
    const why = absence(scene, index, view);
    return why && html(`p.${role}`, {}, html("b", {}, nameOf(scene.objects[index])), ` ${why}`);
  });
  return html("figcaption", {}, notes);
}
