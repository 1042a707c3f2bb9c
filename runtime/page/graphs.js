// The two graphs, side by side: what is chosen in one is marked in both.
"use strict";

const mostLinks = 40;

function linksTo(item, choose) {
  if (item.family === "port") return null;
  if (item.related.length === 0) {
    return html(
      "p",
      { class: "faint" },
      item.role === "step"
        ? "It copies an input or a constant."
        : "No step is named after it: it is a view, or was folded or merged into its neighbours.",
    );
  }
  const label = (other) =>
    other.role === "step"
      ? `step ${other.number}: ${other.kind}`
      : [other.kind, " ", html("span", { class: "name faint" }, shortened(other.name, 32))];
  const rest = item.related.length - mostLinks;
  return html(
    "p",
    { class: "chips" },
    html("span", { class: "faint" }, item.role === "step" ? "Made from" : "Computed by"),
    item.related
      .slice(0, mostLinks)
      .map((other) =>
        html("button", { click: () => choose(other) }, swatch(other.family), label(other)),
      ),
    rest > 0 && `and ${rest} more`,
  );
}

/** Each Enter goes to the next match. */
function offerSearch(items, choose) {
  const field = byId("search");
  let matches = [];
  let current = 0;
  function goTo(position) {
    current = (position + matches.length) % (matches.length || 1);
    const outcome = matches.length > 0 ? `${current + 1} of ${matches.length}` : "nothing";
    byId("matches").textContent = field.value ? outcome : "";
    if (matches.length > 0) choose(matches[current]);
  }
  field.addEventListener("input", () => {
    const wanted = field.value.toLowerCase();
    const textOf = (item) => `${item.kind} ${item.kernel ?? item.name}`.toLowerCase();
    matches = wanted ? items.filter((item) => textOf(item).includes(wanted)) : [];
    goTo(0);
  });
  field.addEventListener("keydown", (event) => {
    if (event.key === "Enter") goTo(current + (event.shiftKey ? -1 : 1));
  });
}

function showGraphs(model) {
  const panes = ["before", "after"].map((id) => new GraphPane(byId(id), model[id], choose));

  function choose(item) {
    for (const pane of panes) pane.mark([item, ...item.related]);
    setChildren(byId("chosen"), describe(item), linksTo(item, choose));
  }

  byId("before-title").textContent = `Before: ${counted(model.operators.length, "operator")}`;
  byId("after-title").textContent =
    `After: ${counted(model.steps.length, "step")}, in ${counted(model.inspection.kernels, "kernel")}`;
  setChildren(
    byId("legend"),
    families.map(({ name }) => html("span", {}, swatch(name), name)),
  );
  for (const [id, factor] of [
    ["zoom-in", 1.3],
    ["zoom-out", 1 / 1.3],
  ])
    byId(id).addEventListener("click", () => panes.forEach((pane) => pane.zoom(factor)));
  offerSearch([...model.before.items, ...model.steps], choose);
  document.addEventListener("reveal", ({ detail: item }) => {
    choose(item);
    byId("graph").scrollIntoView();
  });
  choose(
    model.steps.find((step) => step.related.length > 1) ?? model.steps[0] ?? model.before.items[0],
  );
}
