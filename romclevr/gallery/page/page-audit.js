// The audit: its headline figures, its plots and its tables.
"use strict";

async function auditPage() {
  if (!dataset.audit) throw new Error('There is no audit of these questions. "romclevr view" makes one.');
  const { figures, plots, text } = dataset.audit;
  const tile = ([value, caption]) => html("p.panel", {}, html("b", {}, value), html("span", {}, caption));
  const plot = (src) => {
    const title = spaced(src.match(/([^/]*)\.png$/)[1]);
    return panel(title, html("a", { href: src }, html("img", { src, alt: `Plot: ${title}` })));
  };
  return html(
    "div.stack",
    {},
    html("div.tiles", {}, figures.map(tile)),
    html("div.plots", {}, plots.map(plot)),
    panel("Every figure", html("pre.scrolls", {}, text)),
  );
}
