// Draws the part of the graph that the page carries. Each node is a plain link to its own page.

const figure = document.getElementById("graph");
const LETTERS_IN_A_LINE = 16;
const LINE_HEIGHT = 14;
const ROUNDS = 300;
const PIXELS_PER_NODE = 11000;

function add(parent, tag, attributes = {}, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  parent.append(element);
  return element;
}

// One line for each pair. A typed relation names it, and says which way it points.
function pairsOf(edges, byId) {
  const pairs = new Map();
  for (const { source, target, relation } of edges) {
    if (!byId.has(source) || !byId.has(target)) continue;
    const key = JSON.stringify([source, target].sort());
    const label = relation === "links to" ? "" : relation;
    if (!pairs.get(key)?.label) pairs.set(key, { a: byId.get(source), b: byId.get(target), label });
  }
  return [...pairs.values()];
}

// Springs and repulsion from a fixed start, so that a page always looks the same.
function layOut(nodes, pairs, width, height) {
  const length = Math.sqrt((width * height) / nodes.length) * 0.6;
  nodes.forEach((node, at) => {
    const far = length * 0.5 * Math.sqrt(at);
    [node.x, node.y] = [far * Math.cos(at * 2.4), far * Math.sin(at * 2.4)];
  });
  for (let round = 0; round < ROUNDS; round++) {
    for (const node of nodes) {
      [node.dx, node.dy] = [-node.x * 0.6, -node.y * 0.6];
      for (const other of nodes) {
        const [x, y] = [node.x - other.x, node.y - other.y];
        const push = (length * length) / (x * x + y * y + 1) / 3;
        [node.dx, node.dy] = [node.dx + x * push, node.dy + y * push];
      }
    }
    for (const { a, b, label } of pairs) {
      const [x, y] = [b.x - a.x, b.y - a.y];
      const pull = (Math.hypot(x, y) / length) * (label ? 0.25 : 0.4);
      [a.dx, a.dy, b.dx, b.dy] = [a.dx + x * pull, a.dy + y * pull, b.dx - x * pull, b.dy - y * pull];
    }
    const most = length * 0.3 * (1 - round / ROUNDS);
    for (const node of nodes.filter((it) => it.steps)) {
      const share = Math.min(0.2, most / (Math.hypot(node.dx, node.dy) + 0.01));
      [node.x, node.y] = [node.x + node.dx * share, node.y + node.dy * share];
    }
  }
  spread(nodes, "x", width - 120);
  spread(nodes, "y", height - 130);
  separate(nodes, width, height);
}

function spread(nodes, axis, room) {
  const values = nodes.map((node) => node[axis]);
  const [low, high] = [Math.min(...values), Math.max(...values)];
  const size = Math.min(room, 150 * (nodes.length - 1));
  for (const node of nodes) node[axis] = ((node[axis] - (low + high) / 2) * size) / (high - low || 1);
}

// Moves nodes apart until no name covers another.
function separate(nodes, width, height) {
  const within = (value, limit) => Math.max(-limit, Math.min(limit, value));
  for (let round = 0; round < ROUNDS; round++) {
    for (const a of nodes) {
      for (const b of nodes) {
        const across = (a.width + b.width) / 2 + 8 - Math.abs(a.x - b.x);
        const [upper, lower] = a.y < b.y ? [a, b] : [b, a];
        const down = upper.below + lower.radius + 6 - (lower.y - upper.y);
        if (a === b || across <= 0 || down <= 0) continue;
        const [axis, overlap] = across < down ? ["x", across] : ["y", down];
        const step = (Math.sign(a[axis] - b[axis]) || 1) * (overlap / 2 + 0.1);
        [a[axis], b[axis]] = [a[axis] + step, b[axis] - step];
      }
      a.x = within(a.x, (width - a.width) / 2 - 8);
      a.y = Math.min(within(a.y, height / 2 - 44), height / 2 - 32 - a.below);
    }
  }
}

// Breaks a name between words, and within a word that is longer than a line.
function linesOf(name) {
  const most = Math.max(LETTERS_IN_A_LINE, Math.ceil(Math.sqrt(name.length * 5)));
  return name.match(new RegExp(`.{1,${most}}(?:\\s|$)|.{1,${most}}[-_/]|.{1,${most + 4}}\\s?`, "gu")) ?? [];
}

function drawNode(layer, node) {
  const kind = `node ${node.type} steps-${node.steps}`;
  node.element = add(layer, "a", { href: node.url, class: kind, "aria-label": `${node.name}, ${node.type}` });
  node.radius = node.steps ? 6 + Math.min(6, Math.sqrt(node.links) * 1.4) : 15;
  add(node.element, "title", {}, `${node.name} (${node.type}), connected to ${node.links}`);
  add(node.element, "circle", { r: 24, class: "reach" });
  add(node.element, "circle", { r: node.radius, class: "dot" });
  const label = add(node.element, "text", { y: node.radius + 1 });
  const lines = linesOf(node.name).map((line) => add(label, "tspan", { x: 0, dy: LINE_HEIGHT }, line));
  node.width = Math.max(44, ...lines.map((line) => line.getComputedTextLength()));
  node.below = node.radius + 4 + lines.length * LINE_HEIGHT;
}

function drawPair(layer, pair) {
  // Names on every line would bury the picture. The others show when a node is pointed at.
  const isMinor = !pair.label || [pair.a, pair.b].some((node) => node.type === "note");
  pair.element = add(layer, "g", { class: isMinor ? "edge minor" : "edge" });
  pair.line = add(pair.element, "line", isMinor ? {} : { "marker-end": "url(#arrow)" });
  pair.text = add(pair.element, "text", {}, pair.label);
}

function draw() {
  figure.hidden = false;
  const svg = figure.querySelector("svg");
  const { nodes: offered, edges, total } = JSON.parse(figure.dataset.picture);
  // A name of several lines takes the room of more than one node.
  let room = (svg.clientWidth * svg.clientHeight) / PIXELS_PER_NODE;
  const nodes = offered.filter((node, at) => (room -= 0.7 + 0.3 * linesOf(node.name).length) >= 0 || at < 6);
  const drawn = nodes.filter((node) => node.steps === 1).length;
  if (drawn < total) figure.querySelector("figcaption").append(` ${drawn} of ${total} are drawn.`);
  const pairs = pairsOf(edges, new Map(nodes.map((node) => [node.id, node])));
  const arrow = { id: "arrow", viewBox: "0 0 8 8", refX: 7, refY: 4, markerWidth: 6, markerHeight: 6, orient: "auto" };
  add(add(svg, "marker", arrow), "path", { d: "M0 0L8 4L0 8z" });
  for (const pair of pairs) drawPair(svg, pair);
  for (const node of nodes) drawNode(svg, node);
  const view = { x: 0, y: 0, scale: 1 };

  // Zooming moves the nodes apart, and leaves names at a size that can be read.
  function show() {
    const [left, top] = [svg.clientWidth / 2 + view.x, svg.clientHeight / 2 + view.y - 20];
    const at = (node) => [left + node.x * view.scale, top + node.y * view.scale];
    for (const node of nodes) node.element.setAttribute("transform", `translate(${at(node)})`);
    for (const { a, b, line, text } of pairs) {
      const [[x1, y1], [x, y]] = [at(a), at(b)];
      const kept = 1 - (b.radius + 3) / (Math.hypot(x - x1, y - y1) || 1);
      const ends = { x1, y1, x2: x1 + (x - x1) * kept, y2: y1 + (y - y1) * kept };
      for (const [name, value] of Object.entries(ends)) line.setAttribute(name, value);
      text.setAttribute("transform", `translate(${(x + x1) / 2},${(y + y1) / 2 + 4})`);
    }
  }

  function fit() {
    if (!svg.clientWidth || !svg.clientHeight) return;
    layOut(nodes, pairs, svg.clientWidth, svg.clientHeight);
    Object.assign(view, { x: 0, y: 0, scale: 1 });
    show();
  }

  function move(x, y) {
    [view.x, view.y] = [view.x + x, view.y + y];
    show();
  }

  function zoom(factor, x = 0, y = 0) {
    const by = Math.max(0.5, Math.min(8, view.scale * factor)) / view.scale;
    view.scale *= by;
    move((view.x - x) * (by - 1), (view.y - y) * (by - 1));
  }

  function light(node) {
    const near = pairs.filter(({ a, b }) => a === node || b === node);
    const lit = new Set([node, ...near, ...near.flatMap(({ a, b }) => [a, b])]);
    for (const it of [...nodes, ...pairs]) {
      it.element.classList.toggle("lit", lit.has(it));
      it.element.classList.toggle("dim", Boolean(node) && !lit.has(it));
    }
  }

  for (const node of nodes) {
    for (const name of ["pointerenter", "focus"]) node.element.addEventListener(name, () => light(node));
    for (const name of ["pointerleave", "blur"]) node.element.addEventListener(name, () => light(null));
  }
  for (const button of figure.querySelectorAll("[data-zoom]")) {
    const factor = Number(button.dataset.zoom);
    button.addEventListener("click", () => (factor ? zoom(factor) : fit()));
  }
  steer(svg, move, zoom);
  fit();
  new ResizeObserver(fit).observe(svg);
}

// Drag, pinch, Ctrl with the wheel, and the keys. The bare wheel scrolls the page.
function steer(svg, move, zoom) {
  const pointers = new Map();
  let travelled = 0;
  const fromMiddle = (x, y) => {
    const box = svg.getBoundingClientRect();
    return [x - box.x - box.width / 2, y - box.y - box.height / 2];
  };
  svg.addEventListener("pointerdown", (event) => {
    pointers.set(event.pointerId, event);
    travelled = 0;
  });
  addEventListener("pointermove", (now) => {
    const before = pointers.get(now.pointerId);
    if (!before) return;
    const other = [...pointers.values()].find((it) => it !== before);
    pointers.set(now.pointerId, now);
    const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
    travelled += apart(now, before);
    if (other) zoom(apart(now, other) / (apart(before, other) || 1), ...fromMiddle(other.clientX, other.clientY));
    else move(now.clientX - before.clientX, now.clientY - before.clientY);
  });
  for (const name of ["pointerup", "pointercancel"]) {
    addEventListener(name, (event) => pointers.delete(event.pointerId));
  }
  svg.addEventListener("click", (event) => event.detail && travelled > 10 && event.preventDefault());
  svg.addEventListener("dragstart", (event) => event.preventDefault());
  svg.addEventListener("wheel", (event) => {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    zoom(Math.exp(-event.deltaY / 200), ...fromMiddle(event.clientX, event.clientY));
  });
  const keys = {
    ArrowLeft: () => move(40, 0),
    ArrowRight: () => move(-40, 0),
    ArrowUp: () => move(0, 40),
    ArrowDown: () => move(0, -40),
    "+": () => zoom(1.3),
    "-": () => zoom(0.77),
  };
  svg.addEventListener("keydown", (event) => {
    if (!keys[event.key] || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    keys[event.key]();
  });
}

if (figure) draw();
