// The original beside the output. Side 0 is the original, and side 1 the output.

const SCROLL_MARGIN = 4;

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
  return { element: make("section.card.pane", make("p", title), code), code, lines, elements, at: 0 };
}

// A link is [first, last] in the original and then [first, last] in the output.
function seenFrom(side, link) {
  const [first, last, otherFirst, otherLast] = side ? [...link.slice(2), ...link.slice(0, 2)] : link;
  return { first, last, otherFirst, otherLast };
}

// The narrowest links of a line, less those that only widen another's counterpart.
function closestLinks(links, line) {
  const around = links.filter(({ first, last }) => first <= line && line <= last);
  const least = Math.min(...around.map(({ first, last }) => last - first));
  const narrowest = around.filter(({ first, last }) => last - first === least);
  const widens = (one, other) =>
    one.otherFirst <= other.otherFirst &&
    other.otherLast <= one.otherLast &&
    other.otherLast - other.otherFirst < one.otherLast - one.otherFirst;
  return narrowest.filter((one) => one.otherFirst === one.otherLast || !narrowest.some((other) => widens(one, other)));
}

// Neighbouring lines as [first, last].
function runsOf(links) {
  const lines = new Set(links.flatMap((link) => range(link.otherFirst, link.otherLast)));
  const runs = [];
  for (const line of [...lines].sort((a, b) => a - b)) {
    if (lines.has(line - 1)) runs.at(-1)[1] = line;
    else runs.push([line, line]);
  }
  return runs;
}

// Where a reader who comes from the line above expects the counterpart.
function expectedLine(links, chosen, line) {
  const [{ first, otherFirst }] = chosen.slice(-1);
  if (first < line) return otherFirst + line - first;
  const above = links.filter((link) => link.last < line);
  return above.reduce((a, b) => (b.last >= a.last ? b : a), { last: 0, otherLast: 0 }).otherLast;
}

// Put a line at this height in its pane, as far as that leaves it in view, and its run if that fits.
function reveal({ code, elements }, line, [first, last], height) {
  const top = (number) => elements[number - 1].offsetTop - SCROLL_MARGIN;
  const bottom = (number) => top(number) + elements[number - 1].offsetHeight + 2 * SCROLL_MARGIN;
  if (bottom(last) - top(first) > code.clientHeight) first = last = line;
  const wanted = elements[line - 1].offsetTop - height;
  code.scrollTop = Math.min(top(first), Math.max(wanted, bottom(last) - code.clientHeight));
}

function describe(side, line, runs) {
  const [own, other] = side ? ["output line", "original"] : ["line", "output"];
  if (!runs.length) return `${own} ${line} has no counterpart`;
  const numbers = runs.map(([first, last]) => (first === last ? first : `${first}–${last}`));
  return `${own} ${line} ↔ ${other} ${numbers.join(", ")}`;
}

// Returns a function that selects a line of the original.
function connect(panes, links, status) {
  const seen = [0, 1].map((side) => links.map((link) => seenFrom(side, link)));

  function mark(side, line, name) {
    for (const old of all(`.line.${name}`)) old.classList.remove(name);
    const chosen = closestLinks(seen[side], line);
    const add = (pane, first, last) => {
      for (const one of pane.elements.slice(first - 1, last)) one.classList.add(name);
    };
    if (line) add(panes[side], line, line);
    for (const link of chosen) {
      add(panes[side], link.first, link.last);
      add(panes[1 - side], link.otherFirst, link.otherLast);
    }
    return chosen;
  }

  function select(side, line, height) {
    const [own, other] = [panes[side], panes[1 - side]];
    const element = own.elements[line - 1];
    if (!element) return;
    own.at = line;
    own.element.scrollIntoView({ block: "nearest" });
    const heightNow = () => element.offsetTop - own.code.scrollTop;
    reveal(own, line, [line, line], height ?? heightNow());
    const chosen = mark(side, line, "linked");
    const runs = runsOf(chosen);
    if (other.lines.length) status.textContent = describe(side, line, runs);
    if (!runs.length) return;
    const expected = expectedLine(seen[side], chosen, line);
    const nearestIn = ([first, last]) => Math.min(Math.max(expected, first), last);
    const distance = (run) => Math.abs(nearestIn(run) - expected);
    const run = runs.reduce((a, b) => (distance(b) < distance(a) ? b : a));
    other.at = nearestIn(run);
    reveal(other, other.at, run, heightNow());
  }

  panes.forEach((pane, side) => {
    const lineOf = (event) => Number(event.target.dataset.line ?? 0);
    pane.code.onclick = (event) => select(side, lineOf(event));
    pane.code.onmousemove = (event) => mark(side, lineOf(event), "near");
    pane.code.onmouseleave = () => mark(side, 0, "near");
    pane.code.onkeydown = (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!step) return;
      event.preventDefault();
      let line = pane.at + step;
      while (pane.lines[line - 1]?.trim() === "") line += step;
      mark(side, 0, "near");
      select(side, line);
    };
  });
  return (line) => {
    select(0, line, panes[0].code.clientHeight / 3);
  };
}

function drawPanes(script) {
  const output = script.output ?? { lines: [], links: [], removed: [], added: [] };
  const closing = script.output
    ? output.left_out && `The last ${output.left_out} lines, the copied helpers, are left out here.`
    : `No output: the script ${script.state === "stayed" ? "" : "was "}${script.state}.`;
  const status = make("span.quiet.status", script.output && "click a line to see its counterpart");
  const path = Object.assign(make("span.quiet.path", make("bdi", script.output_name)), { title: script.output_name });
  const delivery = make("span.quiet.delivery", script.delivery && `· ${script.delivery}`);
  const panes = [
    drawPane([make("b", "Original"), status], script.lines, output.removed, "removed"),
    drawPane([make("b", "Output"), path, delivery], output.lines, output.added, "added", closing),
  ];
  for (const [kind, line] of [...script.remarks].reverse()) {
    if (panes[0].elements[line - 1]) panes[0].elements[line - 1].dataset.kind = kind;
  }
  const select = connect(panes, output.links, status);
  // It opens at the most urgent line, or else at the script's recipe.
  const open = () => {
    const [, line] = script.remarks.find(([kind, line]) => line && kind !== "note") ?? [];
    const recipe = output.recipe_line;
    if (line) select(line);
    else if (recipe) reveal(panes[1], recipe, [recipe, recipe], panes[1].code.clientHeight / 5);
  };
  return { element: make("div.halves.panes", panes.map((pane) => pane.element)), select, open };
}
