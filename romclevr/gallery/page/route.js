// What is shown lives in the address, after the #, so that Back, reloading and bookmarks all work.
"use strict";

function currentRoute() {
  return Object.fromEntries(new URLSearchParams(location.hash.slice(1)));
}

/** The address of the current route with some keys changed. An empty or null value drops its key. */
function linkTo(changes) {
  const entries = Object.entries({ ...currentRoute(), ...changes });
  return `#${new URLSearchParams(entries.filter(([, value]) => value !== null && value !== ""))}`;
}

/** The changes that leave only the filters. */
const LEAVE_PAGE = { tab: null, scene: null, question: null, step: null, object: null, page: null };

const sceneLink = (scene, question = null) => linkTo({ ...LEAVE_PAGE, scene: scene.id, question });

/** For small moves, which should not each take a press of Back to undo. */
function adjustRoute(changes) {
  history.replaceState(null, "", linkTo(changes));
  return showRoute();
}

/** The share of `items` on the route's page, and links to the pages beside it. */
function paged(items, perPage) {
  const last = Math.max(Math.ceil(items.length / perPage), 1);
  const page = Math.min(Math.max(parseInt(currentRoute().page, 10) || 1, 1), last);
  const link = (label, target) =>
    html("a.button", { href: target >= 1 && target <= last && linkTo({ page: target }) }, label);
  const jump = html("input", {
    type: "number",
    min: 1,
    max: last,
    value: page,
    "aria-label": "Page",
    onchange: (event) => location.assign(linkTo({ page: event.target.value })),
  });
  const middle = html("span", {}, "Page ", jump, ` of ${thousands(last)}`);
  const pager = last > 1 && html("nav.pager", {}, link("Previous", page - 1), middle, link("Next", page + 1));
  return { shown: items.slice((page - 1) * perPage, page * perPage), pager };
}
