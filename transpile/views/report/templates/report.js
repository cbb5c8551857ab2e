"use strict";
// Text from scripts enters the page only as text nodes. One script is drawn at a time.

const MOST_NODES = 4;
const MOST_RANKS = 16;

const all = (selector) => [...document.querySelectorAll(selector)];
const overview = document.getElementById("overview");
const view = document.getElementById("script");
const search = document.getElementById("search");
const records = all('script[type="application/json"]');
const rows = all("#scripts tbody tr");
const range = (first, last) => Array.from({ length: last - first + 1 }, (_, i) => first + i);
const short = (name) => name.replace(document.body.dataset.folder, "");
const load = (number) => JSON.parse(records[number].textContent);
let current = -1;

function make(selector, ...children) {
  const [tag, ...classes] = selector.split(".");
  const element = document.createElement(tag);
  element.classList.add(...classes);
  for (const child of children.flat()) if (child) element.append(child);
  return element;
}

function badge(kind, text = kind) {
  const element = make("span.badge", text);
  element.dataset.kind = kind;
  return element;
}

function linkTo(number, text) {
  return Object.assign(make("a", text), { href: `#${number + 1}` });
}

// The overview

const texts = [];

function textOf(number) {
  if (texts[number] === undefined) {
    const { name, remarks, verification, lines, output } = load(number);
    const parts = [name, remarks.flat(), verification, lines, output?.lines ?? []];
    texts[number] = parts.flat().join("\n").toLowerCase();
  }
  return texts[number];
}

function filter() {
  const tags = all('[data-tag][aria-pressed="true"]').map((button) => button.dataset.tag);
  const words = search.value.toLowerCase().split(/\s+/).filter(Boolean);
  rows.forEach((row, number) => {
    const own = row.dataset.tags.split("|");
    row.hidden = !(
      tags.every((tag) => own.includes(tag)) && words.every((word) => textOf(number).includes(word))
    );
  });
  for (const row of all("#ties tbody tr")) row.hidden = rows[row.dataset.number].hidden;
  const count = listed().length;
  document.getElementById("count").textContent = `${count} of ${rows.length}`;
  document.getElementById("nothing").hidden = count > 0;
}

function listed() {
  return all("table:not([hidden]) tbody tr:not([hidden])");
}

for (const button of all("[data-tag]")) {
  button.onclick = () => {
    const pressed = button.ariaPressed === "true";
    for (const other of button.parentNode.querySelectorAll("button")) other.ariaPressed = "false";
    button.ariaPressed = String(!pressed);
    filter();
  };
}
for (const button of all("[data-tab]")) {
  button.onclick = () => {
    for (const tab of all("[data-tab]")) {
      tab.ariaPressed = String(tab === button);
      document.getElementById(tab.dataset.tab).hidden = tab !== button;
    }
    filter();
  };
}
search.oninput = filter;

// The picture

function shortened(count, most, draw) {
  if (count <= most) return range(0, count - 1).map(draw);
  return [...range(0, most - 3).map(draw), make("span", "…"), draw(count - 1)];
}

function drawNode(picture, node) {
  const { per_node: each, total, nodes, ranks, numbered } = picture;
  const bound = Object.keys(ranks).map(Number);
  const first = numbered && each && node !== null ? node * each : 0;
  let label = node === null ? "each node" : `node ${node}`;
  let cells = [make("div.rank.unknown", "number of ranks not known")];
  const plain = (rank) => make("div.rank", String(first + rank));
  if (bound.length) {
    cells = bound.map((rank) =>
      make(
        each && rank >= each ? "div.rank.bound.unknown" : "div.rank.bound",
        make("b", `local rank ${rank}`),
        Object.entries(ranks[rank]).map((pair) => make("div", pair.join(" "))),
      ),
    );
  } else if (each) {
    label += numbered && node !== null ? " · ranks" : " · local ranks";
    cells = shortened(each, MOST_RANKS, plain);
  } else if (total && node === null) {
    label = nodes ? `ranks over ${nodes} nodes` : "ranks over all nodes";
    cells = shortened(total, MOST_RANKS, plain);
  }
  return make(node === null ? "div.node.unknown" : "div.node", label, make("div.ranks", cells));
}

function drawPicture(picture, select) {
  const { nodes, per_node: each, ranks } = picture;
  const place = make("button.place", `line ${picture.line}`);
  place.onclick = () => select(picture.line);
  const shared = Object.entries(picture.shared).map((pair) => pair.join(" "));
  // A table of bindings is the same on every node, so it is drawn once.
  const oneByOne = nodes === 1 || (nodes && each && !Object.keys(ranks).length);
  return make(
    "div.picture",
    make("b", picture.command),
    ` ${picture.size} `,
    make("span.quiet", picture.condition && `if ${picture.condition} `),
    place,
    make(
      "div.nodes",
      oneByOne
        ? shortened(nodes, MOST_NODES, (node) => drawNode(picture, node))
        : drawNode(picture, null),
    ),
    shared.length && make("p.quiet", `All ranks: ${shared.join(" · ")}`),
  );
}

// The two texts

function drawPane(title, lines, changed, kind, closing) {
  const marked = new Set(changed);
  const elements = lines.map((text, index) => {
    const line = make("div.line", text);
    line.dataset.line = index + 1;
    line.classList.toggle("comment", /^\s*#/.test(text));
    line.classList.toggle(kind, marked.has(index + 1));
    return line;
  });
  const code = make("div.code", elements, closing && make("p.quiet", closing));
  code.tabIndex = 0;
  return { element: make("section.card.pane", make("p", title), code), code, elements, at: 0 };
}

// A link is [first, last] in the original and then [first, last] in the output.
function connect(panes, links) {
  function mark(side, line, name) {
    for (const old of all(`.line.${name}`)) old.classList.remove(name);
    const width = (link) => link[2 * side + 1] - link[2 * side];
    const around = links.filter((link) => link[2 * side] <= line && line <= link[2 * side + 1]);
    const least = Math.min(...around.map(width));
    const chosen = around.filter((link) => width(link) === least);
    panes[side].elements[line - 1]?.classList.add(name);
    panes.forEach((pane, i) => {
      for (const link of chosen) {
        for (const one of pane.elements.slice(link[2 * i] - 1, link[2 * i + 1])) one.classList.add(name);
      }
    });
  }

  function select(side, line, centre = false) {
    const [own, other] = [panes[side], panes[1 - side]];
    const element = own.elements[line - 1];
    if (!element) return;
    own.at = line;
    mark(side, line, "linked");
    if (centre) own.code.scrollTop = element.offsetTop - own.code.clientHeight / 3;
    element.scrollIntoView({ block: "nearest" });
    const [from, to] = [own, other].map((pane) => pane.code.querySelector(".linked"));
    if (!to) return;
    other.at = Number(to.dataset.line);
    other.code.scrollTop = to.offsetTop - Math.max(0, from.offsetTop - own.code.scrollTop);
  }

  panes.forEach((pane, side) => {
    const lineOf = (event) => Number(event.target.dataset.line ?? 0);
    pane.code.onclick = (event) => select(side, lineOf(event));
    pane.code.onmouseover = (event) => mark(side, lineOf(event), "near");
    pane.code.onmouseleave = () => mark(side, 0, "near");
    pane.code.onkeydown = (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!step) return;
      event.preventDefault();
      select(side, pane.at + step);
    };
  });
  return (line) => select(0, line, true);
}

// One script

function section(title, ...children) {
  return children.flat().some(Boolean) && make("section", make("h2", title), ...children);
}

function drawRemark([kind, line, text, rule], select) {
  const element = make(
    line ? "button.remark" : "div.remark",
    badge(kind),
    make("span.place", line && `line ${line}`),
    make("span", `${text} `, make("code.quiet", rule)),
  );
  if (line) element.onclick = () => select(line);
  return element;
}

function neighbour(step) {
  const numbers = listed().map((row) => Number(row.dataset.number));
  return step > 0 ? numbers.find((n) => n > current) : numbers.findLast((n) => n < current);
}

function drawHeader(script) {
  const steps = [[neighbour(-1), "← Previous"], [neighbour(1), "Next →"]];
  return make(
    "header",
    Object.assign(make("a", "Overview"), { href: "#" }),
    Object.assign(make("h1", short(script.name)), { tabIndex: -1 }),
    badge(script.state),
    script.verdict && badge(script.verdict, script.verdict.replace("same", "verified")),
    make("span.quiet", [script.accelerator, ...script.launchers].filter(Boolean).join(" · ")),
    make("nav", steps.map(([n, text]) => (n === undefined ? make("span.quiet", text) : linkTo(n, text)))),
  );
}

function drawScript(script) {
  const output = script.output ?? { lines: [], links: [], removed: [], added: [] };
  const closing = script.output
    ? output.left_out && `The last ${output.left_out} lines, the copied helpers, are left out here.`
    : `No output: the script ${script.state === "stayed" ? "" : "was "}${script.state}.`;
  const hint = " · click a line to see its counterpart";
  const where = script.output && ` ${script.output_name} · ${script.delivery}`;
  const panes = [
    drawPane([make("b", "Original"), make("span.quiet", script.output && hint)], script.lines, output.removed, "removed"),
    drawPane([make("b", "Output"), make("span.quiet", where)], output.lines, output.added, "added", closing),
  ];
  const select = connect(panes, output.links);
  for (const [kind, line] of [...script.remarks].reverse()) {
    if (panes[0].elements[line - 1]) panes[0].elements[line - 1].dataset.kind = kind;
  }
  const remarks = script.remarks.map((remark) => drawRemark(remark, select));
  const verification = section("Verification", script.verdict && make("pre", script.verification.join("\n")));
  const pictures = (some) => some.map((picture) => drawPicture(picture, select));
  const relations = [...script.uses, ...script.used_by].map(([verb, name, number]) =>
    make("div", make("span.verb", `${verb} `), number === null ? name : linkTo(number, short(name))),
  );
  const ported = script.ported_pictures.length > 0;
  const account = make(
    "div.card",
    verification,
    section("Start it so", script.start && make("pre", script.start)),
    section("Changes and messages", remarks.length ? remarks : make("p.quiet", "Nothing to report.")),
  );
  const job = make(
    "div.card",
    section("Nodes and ranks after the port", pictures(script.ported_pictures)),
    section(
      ported ? "Before the port" : "Nodes and ranks",
      script.pictures.length ? pictures(script.pictures) : make("p.quiet", "None found."),
    ),
    section("Other scripts", relations),
  );
  view.replaceChildren(
    drawHeader(script),
    make("div.halves.facts", account, job),
    make("div.halves.panes", panes.map((pane) => pane.element)),
  );
  view.querySelector("h1").focus();
  const first = script.remarks.find(([kind, line]) => line && kind !== "note");
  if (first) select(first[1]);
}

function route() {
  const previous = current;
  const number = Number(location.hash.slice(1)) - 1;
  current = number in records ? number : -1;
  overview.hidden = current >= 0;
  view.hidden = current < 0;
  if (current >= 0) return drawScript(load(current));
  view.replaceChildren();
  listed().find((row) => Number(row.dataset.number) === previous)?.querySelector("a").focus();
}

function moveFocus(step) {
  const shown = listed();
  const at = shown.findIndex((row) => row.contains(document.activeElement));
  shown[at + step]?.querySelector("a").focus();
}

document.onkeydown = (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const typing = event.target === search;
  const step = !typing && { j: 1, k: -1 }[event.key];
  if (event.key === "Escape" && current >= 0) {
    location.hash = "";
  } else if (event.key === "Escape") {
    search.value = "";
    for (const button of all("[data-tag]")) button.ariaPressed = "false";
    filter();
  } else if (event.key === "/" && !typing) {
    history.pushState(null, "", "#");
    route();
    search.focus();
  } else if (typing && ["Enter", "ArrowDown"].includes(event.key)) {
    moveFocus(1);
  } else if (step && current < 0) {
    moveFocus(step);
  } else if (step && neighbour(step) !== undefined) {
    location.hash = neighbour(step) + 1;
  } else {
    return;
  }
  event.preventDefault();
};

window.onhashchange = route;
filter();
route();
