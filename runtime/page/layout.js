// Lays a graph out in rows, from the top down. A node's edges drop straight from it as one trunk,
// and branch off only in the gap above each reader. Later nodes step aside for the trunks, so no
// edge passes through a node, and a long edge costs no more than a short one.
"use strict";

const box = { width: 160, height: 40, rowHeight: 64, clearance: 8 };

/** As late as may be, which keeps trunks short. `sources` lists what each node reads: earlier ones. */
function assignRows(sources) {
  const rows = [];
  for (const read of sources) rows.push(greatest(read, (source) => rows[source] + 1));
  const firstReader = sources.map(() => Infinity);
  for (let node = sources.length - 1; node >= 0; node--) {
    if (firstReader[node] < Infinity) rows[node] = firstReader[node] - 1;
    for (const source of sources[node])
      firstReader[source] = Math.min(firstReader[source], rows[node]);
  }
  return rows;
}

/** Takes room for a node as near to `wanted` as it can. `taken` is a sorted list of [left, right]. */
function claim(taken, wanted) {
  const half = box.width / 2 + box.clearance;
  let best = { cost: Infinity };
  for (let gap = 0; gap <= taken.length; gap++) {
    const low = gap > 0 ? taken[gap - 1][1] + half : -Infinity;
    const high = gap < taken.length ? taken[gap][0] - half : Infinity;
    if (low > high) continue;
    const x = Math.min(Math.max(wanted, low), high);
    // Of two places that are as near, the one towards the middle keeps the graph narrow.
    const cost = Math.abs(x - wanted) + Math.abs(x) / 100;
    if (cost <= best.cost) best = { cost, x, gap };
  }
  taken.splice(best.gap, 0, [best.x - half, best.x + half]);
  return best.x;
}

/** For each node its `row`, the `x` of its middle, and the `lastRow` that its edges reach. */
function layOut(sources) {
  const places = assignRows(sources).map((row) => ({ row, lastRow: row, x: 0 }));
  const byRow = Array.from({ length: greatest(places, ({ row }) => row + 1) }, () => []);
  places.forEach(({ row }, node) => {
    byRow[row].push(node);
    for (const source of sources[node])
      places[source].lastRow = Math.max(places[source].lastRow, row);
  });

  // A node goes under the source that is nearest to the middle, so branches return there.
  const wanted = (node) =>
    sources[node]
      .map((source) => places[source].x)
      .reduce(
        (best, x) => (Math.abs(x) < Math.abs(best) ? x : best),
        places[sources[node][0]]?.x ?? 0,
      );
  let trunks = [];
  byRow.forEach((nodes, row) => {
    trunks = trunks.filter(({ lastRow }) => lastRow > row).sort((a, b) => a.x - b.x);
    const taken = trunks.map(({ x }) => [x - box.clearance, x + box.clearance]);
    for (const node of nodes) {
      places[node].x = claim(taken, wanted(node));
      trunks.push(places[node]);
    }
  });
  return places;
}
