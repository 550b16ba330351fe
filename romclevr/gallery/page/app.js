// Starts the gallery, and shows the page that the address names.
"use strict";

const PAGES = new Map([
  ["models", modelsPage],
  ["audit", auditPage],
]);
let latestDrawing = 0;

async function showRoute() {
  const route = currentRoute();
  const drawing = ++latestDrawing;
  const main = byId("main");
  main.setAttribute("aria-busy", true);
  showTabs(route);
  showFilterValues(route);
  const page = PAGES.get(route.tab) ?? (route.scene ? scenePage : scenesPage);
  const content = await page(route).catch((error) => html("p.empty", {}, error.message));
  if (drawing !== latestDrawing) return; // the address moved on while this one was loading

  const focused = document.activeElement.id;
  const scrolled = main.querySelector(".questions")?.scrollTop ?? 0;
  main.replaceChildren(...present([content]));
  revealCurrentQuestion(scrolled);
  if (focused) byId(focused)?.focus({ preventScroll: true });
  placeLabels();
  main.setAttribute("aria-busy", false);
}

function revealCurrentQuestion(scrolled) {
  const list = document.querySelector(".questions");
  if (!list) return;
  const { offsetTop, offsetHeight } = list.querySelector("[aria-current]");
  const spare = list.clientHeight - offsetHeight;
  list.scrollTop = scrolled <= offsetTop && offsetTop <= scrolled + spare ? scrolled : offsetTop - spare / 2;
}

function showTabs(route) {
  const tabs = [
    [null, "Scenes"],
    dataset.questions > 0 && ["models", "Models"],
    dataset.audit && ["audit", "Audit"],
  ];
  const links = tabs
    .filter(Boolean)
    .map(([tab, label]) =>
      html("a", { href: linkTo({ ...LEAVE_PAGE, tab }), "aria-current": tab === (route.tab ?? null) }, label),
    );
  byId("tabs").replaceChildren(...links);
  byId("filters").hidden = route.tab === "audit";
}

function pressKey(event) {
  if (event.target.matches("input, select") || event.altKey || event.ctrlKey || event.metaKey) return;
  const control = [...document.querySelectorAll("[data-key]")].find(
    ({ dataset }) => dataset.key === event.key,
  );
  if (!control) return;
  event.preventDefault();
  control.click();
}

async function start() {
  const name = decodeURIComponent(new URL("..", location).pathname.split("/").at(-2));
  byId("dataset-name").textContent = name;
  document.title = `${name} · romclevr`;
  await Promise.all([loadDataset(), loadGradedModels()]);
  buildFilterBar();
  acceptPredictionFiles();
  addEventListener("hashchange", () => showRoute().then(() => scrollTo(0, 0)));
  addEventListener("keydown", pressKey);
  addEventListener("resize", placeLabels);
  await showRoute();
}

start().catch((error) => showMessage(error.message));
