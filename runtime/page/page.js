// The summary and the plain tables, and the start of it all.
"use strict";

function portsCard(title, ports) {
  const typeOf = ({ type, shape, kind }) =>
    shape ? `${type}[${shape.join(", ")}]` : `${kind} of ${type}`;
  const typical = ({ shape, typical_shape: sizes }) =>
    shape?.some((size) => typeof size === "string")
      ? ` typically\u00a0[${sizes.join(",\u00a0")}]`
      : "";
  const columns = [
    { title, style: "name", cell: (port) => port.name },
    {
      title: "",
      style: "wide",
      cell: (port) => [
        html("span", { class: "name" }, typeOf(port)),
        html("span", { class: "faint" }, typical(port)),
      ],
    },
  ];
  return html("div", { class: "card" }, table(ports, columns, { shown: 4 }));
}

function showSummary({ inspection, benchmark, targets, hardtack }) {
  const { name, target, properties } = inspection;
  document.title = `${name} on ${target} \u00b7 hardtack`;
  byId("name").textContent = name;
  byId("subtitle").textContent =
    `Planned for ${target}, at the typical sizes.` +
    (properties.producer_name ? ` Made by ${properties.producer_name}.` : "");
  const fitting = targets.filter(({ fits }) => fits);
  const unsure = fitting.filter((row) => row.is_microcontroller).length;
  const figures = [
    [
      "Median run",
      benchmark ? formatTime(benchmark.median_ms) : "not timed",
      benchmark && `${formatTime(benchmark.min_ms)} at best`,
    ],
    ["Work", formatWork(inspection.operations), `in ${counted(inspection.steps.length, "step")}`],
    ["Weights", formatBytes(inspection.weights_bytes), "packed"],
    ["Workspace", formatBytes(inspection.workspace_bytes), "for one thread"],
    [
      "Fits",
      `${fitting.length - unsure} of ${targets.length}`,
      unsure > 0 ? `targets, and perhaps ${unsure} more` : "targets",
    ],
  ];
  setChildren(
    byId("figures"),
    figures.map(([label, value, note]) =>
      html(
        "div",
        { class: "card" },
        html("dt", {}, label),
        html("dd", {}, value),
        html("dd", { class: "faint" }, note || ""),
      ),
    ),
  );
  setChildren(
    byId("ports"),
    portsCard("Inputs", inspection.inputs),
    portsCard("Outputs", inspection.outputs),
  );
  byId("footer").textContent =
    `Written by hardtack ${hardtack}. The model's SHA-256 is ${inspection.sha256}.`;
}

function showSizes({ steps, inspection }) {
  const weights = barColumn("Weights", steps, (step) => step.weights_bytes, formatBytes);
  const results = barColumn("Result", steps, (step) => step.result_bytes, formatBytes);
  const columns = [
    ...stepColumns,
    weights,
    numberColumn("Share", (step) => step.weights_bytes / inspection.weights_bytes, formatShare),
    results,
    { title: "Its type", style: "name short", cell: (step) => step.result },
  ];
  setChildren(
    byId("size-table"),
    table(steps, columns, { sortedBy: inspection.weights_bytes > 0 ? weights : results }),
  );
}

function verdict(target) {
  if (!target.fits) return html("span", { class: "verdict no" }, "no");
  // A memory map is far larger than any part that has it.
  return target.is_microcontroller
    ? html("span", { class: "verdict maybe" }, "depends")
    : html("span", { class: "verdict yes" }, "yes");
}

function remark(target) {
  if (!target.fits)
    return [target.refusal, target.hint && html("div", { class: "faint" }, target.hint)];
  if (!target.is_microcontroller) return "";
  return `The part needs about ${formatBytes(target.flash_bytes)} of flash and ${formatBytes(target.ram_bytes)} of RAM.`;
}

function showTargets({ targets, inspection }) {
  const columns = [
    {
      title: "Target",
      cell: ({ name }) => (name === inspection.target ? html("strong", {}, name) : name),
    },
    { title: "Processor", style: "faint", cell: (target) => target.cpu },
    { title: "Fits", cell: verdict },
    { title: "Precision", cell: (target) => target.precision },
    numberColumn("Weights", (target) => target.weights_bytes, formatBytes),
    numberColumn("A run's memory", (target) => target.run_bytes, formatBytes),
    { title: "", style: "wide", cell: remark },
  ];
  setChildren(byId("targets-table"), table(targets, columns, { shown: targets.length }));
}

{
  const model = readModel(byId("data").textContent);
  for (const show of [showSummary, showGraphs, showTime, showWorkspace, showSizes, showTargets])
    show(model);
}
