// One graph in a pane that scrolls. Only what is in view is drawn, so its size does not matter.
"use strict";

const margin = 20;

class GraphPane {
  constructor(element, { items, sources }, choose) {
    Object.assign(this, { element, items, sources, choose });
    this.places = layOut(sources);
    this.positions = new Map(items.map((item, node) => [item, node]));
    this.left = least(this.places, ({ x }) => x) - box.width / 2 - margin;
    this.width = greatest(this.places, ({ x }) => x - this.left) + box.width / 2 + margin;
    this.height = greatest(this.places, ({ row }) => this.top(row)) + box.height + margin;
    this.marked = new Set();
    this.picture = svg("svg");
    this.sheet = html("div", {}, this.picture);
    element.append(this.sheet);

    element.addEventListener("scroll", () => this.draw());
    element.addEventListener("keydown", (event) => this.walk(event));
    new ResizeObserver(() => this.draw()).observe(element);
    this.setScale(Math.min(1, Math.max(0.8, element.clientWidth / this.width)));
    this.goTo(this.places[0].x - this.left, 0);
  }

  top(row) {
    return margin + row * box.rowHeight;
  }

  setScale(scale) {
    this.scale = scale;
    this.sheet.style.width = `${Math.floor(this.width * scale)}px`;
    this.sheet.style.height = `${this.height * scale}px`;
  }

  /** The part of the graph that is in view. */
  view() {
    const { scrollLeft, scrollTop, clientWidth, clientHeight } = this.element;
    const [x, y, width, height] = [scrollLeft, scrollTop, clientWidth, clientHeight].map(
      (n) => n / this.scale,
    );
    return { x, y, width, height };
  }

  centre(x, y) {
    const { clientWidth, clientHeight } = this.element;
    this.element.scrollTo(x * this.scale - clientWidth / 2, y * this.scale - clientHeight / 2);
    this.draw();
  }

  /** Shows a point, and as much as it can of the rows around it. */
  goTo(x, y) {
    const { width, height } = this.view();
    const middle = Math.max(y, height / 2);
    const near = this.places.filter(({ row }) => Math.abs(this.top(row) - middle) < height / 2);
    const across = (place) => place.x - this.left;
    const best = near.length > 0 ? (least(near, across) + greatest(near, across)) / 2 : x;
    const slack = Math.max((width - box.width) / 2 - margin, 0);
    this.centre(Math.min(Math.max(best, x - slack), x + slack), y);
  }

  zoom(factor) {
    const { x, y, width, height } = this.view();
    this.setScale(Math.min(1.6, Math.max(0.15, this.scale * factor)));
    this.centre(x + width / 2, y + height / 2);
  }

  /** Marks those of the items that this graph has, and unless they are in view, goes to the first. */
  mark(items) {
    const nodes = items
      .map((item) => this.positions.get(item))
      .filter((node) => node !== undefined);
    this.marked = new Set(nodes);
    const { x, y, width, height } = this.view();
    const isInView = (node) => {
      const [middle, top] = [this.places[node].x - this.left, this.top(this.places[node].row)];
      return middle > x && middle < x + width && top > y && top + box.height < y + height;
    };
    if (nodes.every(isInView)) return this.draw();
    const first = this.places[nodes[0]];
    const span = Math.min(
      this.top(this.places[nodes.at(-1)].row) - this.top(first.row),
      height * 0.75,
    );
    this.goTo(first.x - this.left, this.top(first.row) + (Math.max(span, 0) + box.height) / 2);
  }

  walk(event) {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    const [from] = this.marked;
    if (!step || from === undefined || !this.items[from + step]) return;
    event.preventDefault();
    this.choose(this.items[from + step]);
  }

  /** It draws a screenful more on every side, for a scroll that runs ahead of it. */
  draw() {
    const { x, y, width, height } = this.view();
    const firstRow = Math.floor((y - height) / box.rowHeight);
    const lastRow = Math.ceil((y + 2 * height) / box.rowHeight);
    const edges = { plain: [], marked: [] };
    const nodes = [];
    this.places.forEach((place, node) => {
      if (place.lastRow < firstRow || place.row > lastRow) return;
      const middle = place.x - this.left;
      const end = Math.min(place.lastRow - 1, lastRow);
      edges[this.marked.has(node) ? "marked" : "plain"].push(
        this.trunk(place, Math.max(place.row, firstRow), end),
      );
      if (place.row < firstRow) return;
      for (const source of this.sources[node]) {
        const from = this.places[source];
        if (!this.marked.has(node) && !this.marked.has(source))
          edges.plain.push(this.branch(from, place));
        else
          edges.marked.push(
            this.trunk(from, Math.max(from.row, firstRow), place.row - 1),
            this.branch(from, place),
          );
      }
      if (middle > x - width && middle < x + 2 * width) nodes.push(this.node(node));
    });
    setChildren(
      this.picture,
      svg(
        "g",
        { transform: `scale(${this.scale}) translate(${-this.left} 0)` },
        svg("path", { class: "edges", d: edges.plain.join("") }),
        svg("path", { class: "edges marked", d: edges.marked.join("") }),
        nodes,
      ),
    );
    hideTooltip();
  }

  trunk({ x }, fromRow, toRow) {
    return toRow > fromRow
      ? `M${x} ${this.top(fromRow) + box.height}V${this.top(toRow) + box.height}`
      : "";
  }

  branch(from, to) {
    const [start, end] = [this.top(to.row - 1) + box.height, this.top(to.row)];
    const reach = box.width / 3;
    const x = to.x + Math.min(Math.max((from.x - to.x) / 3, -reach), reach);
    return `M${from.x} ${start}C${from.x} ${end - 6} ${x} ${start + 6} ${x} ${end}`;
  }

  node(node) {
    const item = this.items[node];
    const { x, row } = this.places[node];
    const isFree = item.role === "operator" && item.related.length === 0;
    return svg(
      "g",
      {
        class: `node ${item.family}${isFree ? " free" : ""}${this.marked.has(node) ? " marked" : ""}`,
        transform: `translate(${x} ${this.top(row)})`,
        click: () => this.choose(item),
        ...tooltip(() => describe(item)),
      },
      outline(item),
      labels(item),
    );
  }
}
