// Making elements. Text only ever becomes a text node, so no name in a model can be markup.
"use strict";

const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  setChildren(element, children);
  return element;
}

/** Takes nested lists of any length, and skips what is absent. */
function setChildren(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) {
    if (child !== null && child !== undefined && child !== false) element.append(child);
  }
}

/** An attribute whose value is a function is a listener for the event of that name. */
function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/** A list of [label, value], without those that have no value. */
function facts(pairs) {
  const known = pairs.filter(([, value]) => value);
  return html(
    "dl",
    { class: "facts" },
    known.map(([label, value]) => html("div", {}, html("dt", {}, label), html("dd", {}, value))),
  );
}

/** Listeners that show what `describe` gives beside the pointer. */
function tooltip(describe) {
  const box = byId("tooltip");
  const gap = 14;
  const beside = (at, size, room) =>
    Math.max(0, at + gap + size > room ? at - gap - size : at + gap);
  return {
    pointerenter() {
      setChildren(box, describe());
      box.hidden = false;
    },
    pointermove(event) {
      box.style.left = `${beside(event.clientX, box.offsetWidth, innerWidth)}px`;
      box.style.top = `${beside(event.clientY, box.offsetHeight, innerHeight)}px`;
    },
    pointerleave: hideTooltip,
  };
}

function hideTooltip() {
  byId("tooltip").hidden = true;
}
