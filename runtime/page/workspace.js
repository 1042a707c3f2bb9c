// The workspace as a picture: steps run to the right, addresses upwards, and a buffer is a box.
"use strict";

/** About `count` round numbers from 0 to `high`. */
function roundTicks(high, count) {
  const power = 10 ** Math.floor(Math.log10(Math.max(high / count, 1)));
  const stride = power * [1, 2, 5, 10].find((factor) => factor * power * count >= high);
  return Array.from({ length: Math.floor(high / stride) + 1 }, (_, i) => i * stride);
}

function describeBuffer(buffer, writer) {
  return [
    html(
      "h3",
      {},
      swatch(writer.family),
      formatBytes(buffer.bytes),
      " ",
      html("span", { class: "name faint" }, writer.name),
    ),
    facts([
      ["First written by", `step ${writer.number}: ${writer.kind}`],
      ["Kept until", `step ${buffer.last}`],
      ["Offset", buffer.offset.toLocaleString("en")],
    ]),
  ];
}

function workspacePicture({ workspace, steps }) {
  const { buffers, planned_bytes: planned, scratch_bytes: scratch, heap_bytes: heap } = workspace;
  // These last the whole run and may dwarf the buffers, so they are bands that are not to scale.
  const tiers = [
    ["Heap, for sizes that depend on data", heap],
    ["Scratch, which kernels use for themselves", scratch],
  ].filter(([, bytes]) => bytes > 0);
  const band = { height: 22, pitch: 26 };
  const plot = { left: 62, right: 1150, top: 8 + tiers.length * band.pitch, bottom: 330 };
  const x = (step) => plot.left + (step / steps.length) * (plot.right - plot.left);
  const y = (offset) => plot.bottom - (offset / planned) * (plot.bottom - plot.top);
  // Even the smallest buffer can be seen.
  const area = ({ first, last, offset, bytes }) => {
    const height = Math.max(y(offset) - y(offset + bytes), 1.5);
    return {
      x: x(first),
      y: y(offset) - height,
      width: Math.max(x(last + 1) - x(first), 0.75),
      height,
    };
  };
  const style = `chart${steps.length > 400 ? " crowded" : ""}`;
  return svg(
    "svg",
    { class: style, viewBox: "0 0 1160 366", role: "img", "aria-label": "Buffers over time" },
    roundTicks(planned, 7).map((tick) => [
      svg("path", { class: "grid", d: `M${plot.left} ${y(tick)}H${plot.right}` }),
      svg("text", { class: "end", x: plot.left - 6, y: y(tick) + 4 }, formatBytes(tick)),
    ]),
    roundTicks(steps.length - 1, 24).map((tick) =>
      svg("text", { class: "middle", x: x(tick + 0.5), y: plot.bottom + 15 }, String(tick)),
    ),
    svg("text", { class: "middle", x: (plot.left + plot.right) / 2, y: 362 }, "Step"),
    tiers.map(([label, bytes], i) => [
      svg("rect", {
        class: "tier",
        x: plot.left,
        y: i * band.pitch,
        width: plot.right - plot.left,
        height: band.height,
      }),
      svg(
        "text",
        { x: plot.left + 8, y: i * band.pitch + 15 },
        `${label}: ${formatBytes(bytes)}, not to scale`,
      ),
    ]),
    buffers.map((buffer) =>
      svg("rect", {
        class: `mark ${steps[buffer.first].family}`,
        ...area(buffer),
        click: () => reveal(steps[buffer.first]),
        ...tooltip(() => describeBuffer(buffer, steps[buffer.first])),
      }),
    ),
  );
}

function showWorkspace(model) {
  const {
    buffers,
    planned_bytes: planned,
    scratch_bytes: scratch,
    heap_bytes: heap,
  } = model.workspace;
  const sentences = [
    buffers.length > 0
      ? `${counted(buffers.length, "buffer")}, ${formatBytes(sum(buffers, ({ bytes }) => bytes))} in all, ` +
        `take turns in ${formatBytes(planned)}. No plan could need less than ${formatBytes(model.inspection.live_bytes)}.`
      : "No buffer has a planned place.",
    scratch > 0 && `Each thread adds ${formatBytes(scratch)} of scratch.`,
    heap > 0 && `Sizes that depend on data typically add ${formatBytes(heap)}.`,
  ];
  byId("workspace-lead").textContent = sentences.filter(Boolean).join(" ");
  if (buffers.length > 0) setChildren(byId("workspace-chart"), workspacePicture(model));
}
