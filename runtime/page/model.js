// The data that src/cli/report/page.cpp wrote, joined into operators and steps that know each other.
"use strict";

/** Controls, invisible and bidirectional marks become escapes, so a name cannot pose as another. */
function visible(text) {
  const escape = (mark) => `\\u${mark.codePointAt(0).toString(16).padStart(4, "0")}`;
  return text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, escape);
}

/** Each has a colour in the style sheet. The first whose pattern suits a type or a kind has it. */
const families = [
  { name: "convolution", pattern: /conv|winograd|depthwise|bands/i },
  { name: "product", pattern: /matmul|gemm|gemv|dense|attention|einsum|lstm|gru|rnn|forest|tree/i },
  { name: "reduction", pattern: /reduce|pool|norm|softmax|argm|sort|topk|scan|cumsum/i },
  {
    name: "movement",
    pattern:
      /copy|fill|gather|scatter|shape|transpose|squeeze|flatten|concat|split|slice|pad|expand|tile/i,
  },
  { name: "elementwise", pattern: /(?:)/ },
];

const familyOf = (kind) => families.find(({ pattern }) => pattern.test(kind)).name;

function readModel(text) {
  const data = JSON.parse(text, (_, value) => (typeof value === "string" ? visible(value) : value));
  const operators = data.operators.map((operator) => ({
    ...operator,
    role: "operator",
    family: familyOf(operator.kind),
    related: [],
  }));

  const steps = data.steps.map((details, number) => {
    const step = { ...data.inspection.steps[number], ...data.benchmark?.steps[number], ...details };
    step.related = details.operators.map((position) => operators[position]);
    for (const operator of step.related) operator.related.push(step);
    const chief =
      step.related.find(({ family }) => family === familyOf(step.kind)) ?? step.related[0];
    const name = chief ? chief.name || chief.kind : step.kernel;
    return Object.assign(step, { role: "step", number, name, family: familyOf(step.kind) });
  });

  const portsOf = (role) =>
    data[`${role}s`].map((port) => ({ ...port, role, kind: role, family: "port", related: [] }));
  const inputs = portsOf("input");
  const outputs = portsOf("output");
  return {
    ...data,
    operators,
    steps,
    before: { items: [...inputs, ...operators, ...outputs], sources: data.operator_sources },
    after: { items: [...inputs, ...steps, ...outputs], sources: data.step_sources },
  };
}

const swatch = (family) => html("i", { class: `swatch ${family}` });

/** "Conv + Add + Relu" */
function fusedTypes(step) {
  return [...new Set(step.related.map(({ kind }) => kind))].join(" + ");
}

/** All that is known of an input, an operator, a step or an output. */
function describe(item) {
  const title = item.role === "step" ? `Step ${item.number}: ${item.kind}` : item.kind;
  return [
    html(
      "h3",
      {},
      swatch(item.family),
      title,
      " ",
      html("span", { class: "name faint" }, item.name),
    ),
    facts([
      ["Result", item.result],
      ["Function", item.kernel],
      ["Work", item.operations && formatWork(item.operations)],
      ["Moves", item.bytes && formatBytes(item.bytes)],
      ["Weights", item.weights_bytes && formatBytes(item.weights_bytes)],
      ["Time", item.ms && `${formatTime(item.ms)}, ${formatShare(item.share)} of all`],
      ["Rate", item.gflops && formatRate(item.gflops)],
      ["Of peak", item.share_of_peak && formatShare(item.share_of_peak)],
      ["Of bandwidth", item.share_of_bandwidth && formatShare(item.share_of_bandwidth)],
    ]),
  ];
}

/** Asks the graphs to show an item. */
function reveal(item) {
  hideTooltip();
  document.dispatchEvent(new CustomEvent("reveal", { detail: item }));
}
