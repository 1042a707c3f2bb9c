// Where the time goes, and how near each step comes to the limits of the machine.
"use strict";

/** Maps values from `low` to `high`, widened to powers of ten, onto `from` to `to`. */
function logScale(low, high, from, to) {
  const first = Math.floor(Math.log10(low));
  const last = Math.max(Math.log10(high), first + 1);
  const at = (value) => from + ((Math.log10(value) - first) / (last - first)) * (to - from);
  const ticks = Array.from({ length: Math.floor(last) - first + 1 }, (_, i) => 10 ** (first + i));
  return { at, ticks, low: 10 ** first, high: 10 ** last };
}

/** The roof is the lower of the two limits. It is drawn as far as they are known. */
function roof(x, y, { peak_gflops: peak, bandwidth_gb_per_s: bandwidth }) {
  const point = (intensity, rate) => `${x.at(intensity)} ${y.at(rate)}`;
  const line = (from, to) =>
    svg("path", { class: "roof", d: `M${point(...from)}L${point(...to)}` });
  const ridge = bandwidth ? Math.min((peak ?? y.high) / bandwidth, x.high) : x.low;
  const start = bandwidth ? Math.max(x.low, y.low / bandwidth) : x.low;
  return [
    start < ridge && line([start, start * bandwidth], [ridge, ridge * bandwidth]),
    peak && line([Math.max(ridge, x.low), peak], [x.high, peak]),
  ];
}

function describeLimits({ peak_gflops: peak, bandwidth_gb_per_s: bandwidth }) {
  const limits = [
    peak && `${formatRate(peak)} at peak`,
    bandwidth && `${digits(bandwidth)} GB/s from memory`,
  ];
  return limits.filter(Boolean).join(", ");
}

function roofline({ steps, benchmark }) {
  const points = steps
    .filter((step) => step.gflops > 0 && step.bytes > 0)
    .sort((a, b) => b.ms - a.ms);
  if (points.length === 0) return null;
  const { peak_gflops: peak, bandwidth_gb_per_s: bandwidth } = benchmark;
  const intensity = (step) => step.operations / step.bytes;
  const rate = (step) => step.gflops;
  const plot = { left: 44, right: 548, top: 14, bottom: 262 };
  const ridge = peak && bandwidth ? peak / bandwidth : 0;
  const x = logScale(
    least(points, intensity),
    3 * Math.max(greatest(points, intensity), 2 * ridge),
    plot.left,
    plot.right,
  );
  const y = logScale(
    least(points, rate),
    2 * Math.max(greatest(points, rate), peak ?? 0),
    plot.bottom,
    plot.top,
  );
  return html(
    "div",
    { class: "card" },
    html("h3", {}, "Roofline ", html("span", { class: "faint" }, describeLimits(benchmark))),
    svg(
      "svg",
      { class: "chart", viewBox: "0 0 560 300", role: "img", "aria-label": "Roofline" },
      x.ticks.map((tick) => [
        svg("path", { class: "grid", d: `M${x.at(tick)} ${plot.top}V${plot.bottom}` }),
        svg("text", { class: "middle", x: x.at(tick), y: plot.bottom + 15 }, digits(tick)),
      ]),
      y.ticks.map((tick) => [
        svg("path", { class: "grid", d: `M${plot.left} ${y.at(tick)}H${plot.right}` }),
        svg("text", { class: "end", x: plot.left - 6, y: y.at(tick) + 4 }, digits(tick)),
      ]),
      svg(
        "text",
        { class: "middle", x: (plot.left + plot.right) / 2, y: 296 },
        "Operations for each byte moved. A larger dot takes more time.",
      ),
      svg("text", { x: plot.left + 6, y: plot.top + 8 }, "GFLOP/s"),
      roof(x, y, benchmark),
      points.map((step) =>
        svg("circle", {
          class: `mark ${step.family}`,
          cx: x.at(intensity(step)),
          cy: y.at(step.gflops),
          r: 3 + 7 * Math.sqrt(step.ms / points[0].ms),
          click: () => reveal(step),
          ...tooltip(() => describe(step)),
        }),
      ),
    ),
  );
}

function totalsByKind({ steps, benchmark }) {
  const kinds = new Map();
  for (const { kind, family, ms, operations } of steps) {
    if (!kinds.has(kind)) kinds.set(kind, { kind, family, count: 0, ms: 0, operations: 0 });
    const total = kinds.get(kind);
    total.count += 1;
    total.ms += ms ?? 0;
    total.operations += operations;
  }
  const rows = [...kinds.values()];
  const time = barColumn(
    "Time",
    rows,
    (row) => row.ms,
    formatTime,
    sum(rows, (row) => row.ms),
  );
  const work = barColumn(
    "Work",
    rows,
    (row) => row.operations,
    formatWork,
    sum(rows, (row) => row.operations),
  );
  const columns = [
    { title: "Kind", style: "wide", cell: (row) => [swatch(row.family), row.kind] },
    numberColumn(
      "Steps",
      (row) => row.count,
      (count) => count.toLocaleString("en"),
    ),
    ...(benchmark ? [time, work] : [work]),
  ];
  return html(
    "div",
    { class: "card" },
    html("h3", {}, "By kind of step"),
    table(rows, columns, { sortedBy: benchmark ? time : work }),
  );
}

function howTimed({ benchmark, steps }) {
  const { ran_on: place, threads, runs, peak_gflops: peak, gflops } = benchmark;
  const sentences = [
    `Each step's fastest time in ${counted(runs, "run")} on ${place}, with ${counted(threads, "thread")}.`,
  ];
  if (gflops === null)
    sentences.push(
      "The inputs were not of the typical sizes, for which work is counted, so there are no rates.",
    );
  else if (!peak) sentences.push("This processor's peak cannot be measured.");
  if (steps.some((step) => step.share_of_peak > 1))
    sentences.push(
      "Work is counted as by the direct method in floats, so Winograd's method and integers can pass the peak.",
    );
  if (steps.some((step) => step.share_of_bandwidth > 1))
    sentences.push(
      "A step passes the bandwidth of main memory if its data was in a cache, or only partly read.",
    );
  return sentences.join(" ");
}

function showTime(model) {
  const { steps, benchmark } = model;
  const lead = byId("time-lead");
  lead.textContent = benchmark ? howTimed(model) : `Nothing was timed: ${model.why_untimed}.`;
  lead.classList.toggle("notice", !benchmark);
  setChildren(byId("time-charts"), benchmark && roofline(model), totalsByKind(model));

  const operations = (step) => step.operations;
  const measures = benchmark
    ? [
        barColumn("Time", steps, (step) => step.ms, formatTime),
        numberColumn("Work", operations, formatWork),
        numberColumn("GFLOP/s", (step) => step.gflops, digits),
        barColumn("Of peak", steps, (step) => step.share_of_peak, formatShare, 1),
        numberColumn("Of bandwidth", (step) => step.share_of_bandwidth, formatShare),
      ]
    : [
        barColumn("Work", steps, operations, formatWork),
        barColumn("Moves", steps, (step) => step.bytes, formatBytes),
      ];
  setChildren(
    byId("time-table"),
    table(steps, [...stepColumns, ...measures], { sortedBy: measures[0] }),
  );
}
