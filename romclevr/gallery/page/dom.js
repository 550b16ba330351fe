// Building elements. Every string becomes a text node, so names and replies can never become markup.
"use strict";

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";

/** `tag` is "name.class.class". In `properties`, "on..." listens and `style` is an object. */
function html(tag, properties, ...children) {
  return build((name) => document.createElement(name), tag, properties, children);
}

function svg(tag, properties, ...children) {
  return build((name) => document.createElementNS(SVG_NAMESPACE, name), tag, properties, children);
}

function build(create, tag, properties, children) {
  const [name, ...classes] = tag.split(".");
  const element = create(name);
  element.classList.add(...classes.filter(Boolean));
  for (const [key, value] of Object.entries(properties)) {
    if (value === undefined || value === null || value === false) continue;
    if (key.startsWith("on")) element.addEventListener(key.slice(2), value);
    else if (key === "style") Object.entries(value).forEach((rule) => element.style.setProperty(...rule));
    else element.setAttribute(key, value);
  }
  element.append(...present(children));
  return element;
}

/** Flattens nested lists, and drops what `condition && element` leaves behind. */
function present(children) {
  return children.flat(Infinity).filter((child) => child !== false && child !== null && child !== undefined);
}

const byId = (id) => document.getElementById(id);
const range = (length) => Array.from({ length }, (_, index) => index);
const thousands = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${thousands(number)} ${noun}${number === 1 ? "" : "s"}`;
const spaced = (name) => name.replaceAll("_", " ");
const listed = (names) => new Intl.ListFormat("en-GB").format(names);

function panel(title, ...children) {
  return html("section.panel", {}, html("h2", {}, title), children);
}

function table(headings, rows) {
  const head = html(
    "thead",
    {},
    html(
      "tr",
      {},
      headings.map((heading) => html("th", {}, heading)),
    ),
  );
  return html("div.scrolls", {}, html("table", {}, head, html("tbody", {}, rows)));
}

function showMessage(text) {
  const close = html("button", { onclick: () => message.remove() }, "Dismiss");
  const message = html("p.message", {}, html("span", {}, text), close);
  byId("messages").append(message);
}
