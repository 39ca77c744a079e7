// Drawing a graph whose boxes and curves are already placed.

const MARGIN = 24;
const SMALLEST_FIT = 0.78;
const KIND_MARKS = { dag: "↗", table: "▤", asset: "◆", task: "▸" };
const zooms = new Map();

function curve([tail, head, dashed, points], selected, looks) {
  const [start, ...rest] = points;
  const near = selected === tail || selected === head;
  const circular = looks[tail].nextInCycle && looks[tail].nextInCycle === looks[head].id;
  const classes = ["edge", dashed && "dashed", near && "near", circular && "circular"].filter(Boolean).join(" ");
  return svg("path", { class: classes, d: `M${start}C${rest.join(" ")}`, "marker-end": "url(#arrow)" });
}

function box(node, [x, y, width, height], { state, href, selected }) {
  return svg(
    "a",
    {
      class: `node ${node.kind} ${state ?? ""}`,
      href,
      "aria-current": selected && "true",
      transform: `translate(${x - width / 2} ${y - height / 2})`,
    },
    svg("title", {}, state ? `${node.name}: ${STATES[state][1]}` : node.name),
    svg("rect", { width, height, rx: node.kind === "task" ? 9 : 3 }),
    svg("text", { class: "mark", x: 18, y: 29 }, state ? STATES[state][0] : KIND_MARKS[node.kind]),
    svg("text", { class: "label", x: 34, y: 21 }, node.label),
    svg("text", { class: "note", x: 34, y: 37 }, node.note),
  );
}

// `describe` gives a node's state, its link, whether it is selected, and for a task its id and the next in a cycle.
function drawPicture(picture, describe) {
  if (picture.problem) return empty(`${picture.problem}.`);
  const [width, height] = picture.size.map((length) => length + 2 * MARGIN);
  const looks = picture.nodes.map(describe);
  const selected = looks.findIndex((look) => look.selected);
  const arrow = { id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto" };
  const image = svg(
    "svg",
    { "aria-label": "Graph", viewBox: `${-MARGIN} ${-MARGIN} ${width} ${height}` },
    svg("marker", arrow, svg("path", { d: "M0 0L8 4L0 8z" })),
    picture.curves.map((edge) => curve(edge, selected, looks)),
    picture.nodes.map((node, index) => box(node, picture.boxes[index], looks[index])),
  );
  oneTabStop(image);
  const canvas = h("div", { class: "canvas", onpointermove: dragToScroll }, image);
  const tallest = () => parseFloat(getComputedStyle(canvas).maxHeight);
  const fit = () => Math.min(1, (canvas.clientWidth - 2) / width, (tallest() - 4) / height);
  const zoom = (scale) => {
    zooms.set(picture, scale);
    fill(image, { width: width * scale, height: height * scale }, []);
    const node = image.querySelector("[aria-current]")?.getBoundingClientRect();
    const frame = canvas.getBoundingClientRect();
    if (!node) return;
    canvas.scrollBy(
      node.x + node.width / 2 - frame.x - frame.width / 2,
      node.y + node.height / 2 - frame.y - frame.height / 2,
    );
  };
  queueMicrotask(() => zoom(zooms.get(picture) ?? Math.max(SMALLEST_FIT, fit())));
  const button = (text, title, scale) =>
    h("button", { title, "aria-label": title, onclick: () => zoom(scale()) }, text);
  return h(
    "div",
    { class: "picture" },
    canvas,
    h(
      "div",
      { class: "zoom" },
      button("−", "Zoom out", () => zooms.get(picture) / 1.25),
      button("+", "Zoom in", () => zooms.get(picture) * 1.25),
      button("Fit", "Show the whole graph", fit),
    ),
  );
}

function dragToScroll(event) {
  if (event.buttons === 1 && event.pointerType === "mouse" && event.target !== event.currentTarget) {
    event.currentTarget.scrollBy(-event.movementX, -event.movementY);
  }
}
