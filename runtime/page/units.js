// Quantities for people, as the command prints them: three significant digits, in powers of 1000.
"use strict";

const digits = new Intl.NumberFormat("en", { maximumSignificantDigits: 3 }).format;

function scaled(value, units) {
  let unit = 0;
  for (; value >= 999.5 && unit + 1 < units.length; unit++) value /= 1000;
  return `${digits(value)} ${units[unit]}`;
}

const formatBytes = (bytes) => scaled(bytes, ["B", "kB", "MB", "GB", "TB", "PB", "EB"]);
const formatWork = (operations) =>
  scaled(operations, ["FLOP", "kFLOP", "MFLOP", "GFLOP", "TFLOP", "PFLOP"]);
const formatTime = (ms) => scaled(ms * 1e6, ["ns", "\u00b5s", "ms", "s"]);
const formatRate = (gflops) => `${digits(gflops)} GFLOP/s`;
const formatShare = (share) => `${(100 * share).toFixed(share < 0.0995 ? 1 : 0)}%`;
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;

function clipped(text, length) {
  const characters = [...text];
  return characters.length <= length ? text : `${characters.slice(0, length - 1).join("")}\u2026`;
}

/** Names differ most at their ends. */
function shortened(text, length) {
  const characters = [...text];
  return characters.length <= length ? text : `\u2026${characters.slice(1 - length).join("")}`;
}

const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);
const greatest = (items, of) => items.reduce((most, item) => Math.max(most, of(item)), 0);
const least = (items, of) => items.reduce((most, item) => Math.min(most, of(item)), Infinity);
