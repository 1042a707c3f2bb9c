// What is drawn for one node of a graph, about the middle of its top edge.
"use strict";

const ruler = document.createElement("canvas").getContext("2d");
const typeface = getComputedStyle(document.body).fontFamily;
const fonts = { title: `600 13px ${typeface}`, caption: `11px ${typeface}` };

function widthOf(text, font) {
  ruler.font = font;
  return ruler.measureText(text).width;
}

/** As much of the text as `cut` can bring into the room. */
function fitted(text, font, room, cut = clipped) {
  const narrowestLetter = 3;
  let length = Math.min(text.length, Math.floor(room / narrowestLetter));
  while (length > 2 && widthOf(cut(text, length), font) > room) length--;
  return cut(text, length);
}

function outline({ family }) {
  const { width, height } = box;
  return svg("rect", { x: -width / 2, width, height, rx: family === "port" ? 14 : 6 });
}

function labels(item) {
  const edge = box.width / 2 - 9;
  const time = item.ms ? formatTime(item.ms) : "";
  const room = 2 * edge - (time ? widthOf(time, fonts.caption) + 6 : 0);
  const title = fitted(item.family === "port" ? item.name : item.kind, fonts.title, 2 * edge);
  const caption =
    item.role === "operator" && item.name
      ? fitted(item.name, fonts.caption, room, shortened)
      : fitted((item.role === "step" && fusedTypes(item)) || item.result, fonts.caption, room);
  const line = (style, font, x, y, text) =>
    svg("text", { class: style, style: `font: ${font}`, x, y }, text);
  return [
    line("title", fonts.title, -edge, 17, title),
    line("caption", fonts.caption, -edge, 32, caption),
    time && line("aside", fonts.caption, edge, 32, time),
  ];
}
