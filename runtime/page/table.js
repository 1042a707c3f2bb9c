// Tables that sort by any column, and show their rows a few at a time.
"use strict";

const firstRows = 12;
const furtherRows = 200;

/** A figure beside a bar that is `share` of its room. */
function bar(share, family, label) {
  const length = html("i", { class: family });
  length.style.width = `${100 * Math.min(share, 1)}%`;
  return html("span", { class: "bar" }, html("b", {}, label), html("span", {}, length));
}

/** A column of numbers with bars. A full bar is `whole`, or else the greatest of them. */
function barColumn(title, rows, value, format, whole = greatest(rows, (row) => value(row) ?? 0)) {
  return {
    title,
    style: "barred",
    key: (row) => -(value(row) ?? 0),
    cell: (row) => (value(row) ? bar(value(row) / whole, row.family, format(value(row))) : ""),
  };
}

function numberColumn(title, value, format) {
  return {
    title,
    style: "number",
    key: (row) => -(value(row) ?? 0),
    cell: (row) => (value(row) ? format(value(row)) : ""),
  };
}

const stepColumns = [
  {
    title: "Step",
    style: "number faint",
    key: (step) => step.number,
    cell: (step) => String(step.number),
  },
  { title: "Kind", key: (step) => step.kind, cell: (step) => [swatch(step.family), step.kind] },
  {
    title: "Layer",
    style: "wide",
    key: (step) => step.name,
    cell: (step) => [
      html(
        "button",
        { class: "link name", title: step.name, click: () => reveal(step) },
        shortened(step.name, 38),
      ),
      " ",
      html("span", { class: "faint" }, fusedTypes(step)),
    ],
  },
];

/** A column has a `title`, a `cell` for a row, and perhaps a `style` and a `key` to sort by. */
function table(rows, columns, { sortedBy, shown = firstRows } = {}) {
  const holder = html("div", { class: "table" });
  let reversed = false;

  function sortBy(column) {
    reversed = column === sortedBy && !reversed;
    sortedBy = column;
    draw();
  }

  function showMore() {
    shown += furtherRows;
    draw();
  }

  function sorted() {
    if (!sortedBy) return rows;
    const { key } = sortedBy;
    return [...rows].sort((a, b) => ((key(a) > key(b)) - (key(a) < key(b))) * (reversed ? -1 : 1));
  }

  function heading(column) {
    const style = column === sortedBy ? "link sorted" : "link";
    return html(
      "th",
      { class: column.style ?? "" },
      column.key
        ? html("button", { class: style, click: () => sortBy(column) }, column.title)
        : column.title,
    );
  }

  function draw() {
    const line = (row) =>
      html(
        "tr",
        {},
        columns.map(({ style, cell }) => html("td", { class: style ?? "" }, cell(row))),
      );
    const left = rows.length - shown;
    setChildren(
      holder,
      html(
        "table",
        {},
        html("thead", {}, html("tr", {}, columns.map(heading))),
        html("tbody", {}, sorted().slice(0, shown).map(line)),
      ),
      left > 0 &&
        html(
          "button",
          { class: "more", click: showMore },
          left > furtherRows
            ? `Show ${furtherRows} of the other ${left.toLocaleString("en")}`
            : `Show the other ${left}`,
        ),
    );
  }

  draw();
  return holder;
}
