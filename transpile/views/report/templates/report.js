"use strict";
// Text from scripts enters the page only as text nodes. One script is drawn at a time.

const MOST_NODES = 4;
const MOST_RANKS = 16;

const all = (selector) => [...document.querySelectorAll(selector)];
const view = document.getElementById("script");
const records = all('script[type="application/json"]');
const range = (first, last) => Array.from({ length: last - first + 1 }, (_, i) => first + i);
const short = (name) => name.slice(document.body.dataset.folder.length);
const load = (number) => JSON.parse(records[number].textContent);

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
    make("span.quiet", picture.condition && `${picture.condition} `),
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

// One script

const cards = [];
const updateCards = () => cards.forEach((update) => update());
const resizing = new ResizeObserver(updateCards);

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

function drawRemarks(remarks, select) {
  const kinds = remarks.map(([kind]) => kind);
  const tally = [...new Set(kinds)].map((kind) =>
    badge(kind, `${kind}: ${kinds.filter((one) => one === kind).length}`),
  );
  const entries = remarks.map((remark) => drawRemark(remark, select));
  const heading = make("h2", `Changes and messages (${remarks.length})`);
  return drawCard(make("div.heading", heading, tally), entries.length ? entries : make("p.quiet", "Nothing to report."));
}

// Scroll bars may be invisible, so a card that hides something says so, and offers to show it.
function drawCard(heading, ...children) {
  const body = make("div.body", ...children);
  const more = make("button.more");
  const update = () => {
    const frame = body.getBoundingClientRect();
    const entries = [...body.querySelectorAll(".remark")].map((one) => one.getBoundingClientRect());
    const hidden = entries.filter((box) => box.top < frame.top - 1 || box.bottom > frame.bottom + 1).length;
    const expanded = view.classList.contains("expanded");
    // The button takes room itself, so it is not offered where all would fit without it.
    more.hidden = !expanded && body.scrollHeight <= body.clientHeight + more.offsetHeight + 1;
    if (expanded) more.textContent = "Show less";
    else if (hidden) more.textContent = `${hidden} more not in view · Show all ${entries.length}`;
    else more.textContent = "There is more · Show all";
  };
  more.onclick = () => {
    view.classList.toggle("expanded");
    updateCards();
    view.scrollIntoView();
  };
  more.hidden = true;
  body.onscroll = update;
  cards.push(update);
  resizing.observe(body);
  return make("div.card", heading, body, more);
}

function drawHeader(script, result, navigation) {
  return make(
    "header",
    linkTo(null, "Overview"),
    make(
      "div.title",
      Object.assign(make("h1", short(script.name)), { tabIndex: -1 }),
      badge(result),
      script.verdict === "same" && badge("same", "verified"),
      make("span.quiet", [script.accelerator, ...script.launchers].filter(Boolean).join(" · ")),
    ),
    navigation,
  );
}

function drawScript(script, result, navigation) {
  const { element: panes, select, open } = drawPanes(script);
  const verification = section("Verification", script.verdict && make("pre", script.verification.join("\n")));
  const pictures = (some) => some.map((picture) => drawPicture(picture, select));
  const relations = [...script.uses, ...script.used_by].map(([verb, name, number]) =>
    make("div", make("span.verb", `${verb} `), number === null ? name : linkTo(number, short(name))),
  );
  const ported = script.ported_pictures.length > 0;
  const passed = script.verdict === "same";
  const job = drawCard(
    null,
    !passed && verification,
    section("Start it so", script.start && make("pre", script.start)),
    section("Nodes and ranks after the port", pictures(script.ported_pictures)),
    section(
      ported ? "Before the port" : "Nodes and ranks",
      script.pictures.length ? pictures(script.pictures) : make("p.quiet", "None found."),
    ),
    section("Other scripts", relations),
    passed && verification,
  );
  view.replaceChildren(
    drawHeader(script, result, navigation),
    make("div.halves.facts", drawRemarks(script.remarks, select), job),
    panes,
  );
  updateCards();
  view.querySelector("h1").focus();
  open();
}

function clearScript() {
  resizing.disconnect();
  cards.length = 0;
  view.className = "";
  view.replaceChildren();
}
