// The overview, links and keys. All state is in the address, as in `#script=a.sh&result=refused`,
// so that a reload, the Back button and a link that is passed on show the same page.

const FILTERS = ["result", "verification", "accelerator", "launcher"];
const TITLE = document.title;

const byId = (id) => document.getElementById(id);
const search = byId("search");
const rows = all("#scripts tbody tr");
const names = rows.map((row) => row.dataset.name);
const tags = rows.map((row) => JSON.parse(row.dataset.tags));
const texts = [];
let state = new URLSearchParams();
let current = null;

// The present address with these changes. An empty value takes its name out.
function address(changes) {
  const entries = Object.entries({ script: "", ...Object.fromEntries(state), ...changes });
  const query = new URLSearchParams(entries.filter(([, value]) => value));
  return `#${String(query).replaceAll("%2F", "/")}`;
}

// With no number it leads to the overview.
function linkTo(number, text) {
  return Object.assign(make("a", text), { href: address({ script: names[number] }) });
}

function replaceAddress(changes) {
  history.replaceState(null, "", address(changes));
  state = new URLSearchParams(location.hash.slice(1));
}

function changeFilters(changes) {
  replaceAddress({ script: "", ...changes });
  route();
}

// The overview

function textOf(number) {
  if (texts[number] === undefined) {
    const { name, remarks, verification, lines, output } = load(number);
    const parts = [name, remarks.flat(), verification, lines, output?.lines ?? []];
    texts[number] = parts.flat().join("\n").toLowerCase();
  }
  return texts[number];
}

function listed() {
  return all("table:not([hidden]) tbody tr:not([hidden])");
}

function filterNames() {
  const chosen = FILTERS.map((kind) => state.get(kind));
  return [...chosen, state.get("search") && `“${state.get("search")}”`].filter(Boolean);
}

function showFilters() {
  const tab = state.get("tab") === "ties" ? "ties" : "scripts";
  for (const button of all("[data-tab]")) {
    button.ariaPressed = String(button.dataset.tab === tab);
    byId(button.dataset.tab).hidden = button.dataset.tab !== tab;
  }
  for (const button of all("[data-filter]")) {
    button.ariaPressed = String(state.get(button.dataset.filter) === button.value);
  }
  const query = state.get("search") ?? "";
  if (search.value !== query) search.value = query; // or typing would lose its place
  const chosen = FILTERS.filter((kind) => state.get(kind));
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  rows.forEach((row, number) => {
    row.hidden = !(
      chosen.every((kind) => tags[number][kind].includes(state.get(kind))) &&
      words.every((word) => textOf(number).includes(word))
    );
  });
  for (const row of all("#ties tbody tr")) row.hidden = rows[row.dataset.number].hidden;
  for (const link of all("a[data-script]")) link.href = address({ script: names[link.dataset.script] });
  const [count, filters] = [listed().length, filterNames()];
  byId("count").textContent = `${count} of ${rows.length}`;
  byId("clear").hidden = !filters.length;
  byId("clear").href = tab === "ties" ? "#tab=ties" : "#";
  byId("nothing").hidden = count > 0;
  byId("nothing").textContent = filters.length ? `No script fits: ${filters.join(", ")}.` : "There are none.";
}

// From script to script

const listedNumbers = () => listed().map((row) => Number(row.dataset.number));

function neighbour(step) {
  const numbers = listedNumbers();
  return step > 0 ? numbers.find((n) => n > current) : numbers.findLast((n) => n < current);
}

function drawNavigation() {
  const numbers = listedNumbers();
  const place = numbers.includes(current) ? `${numbers.indexOf(current) + 1} of` : "not among the";
  const position = make("span.quiet", [`${place} ${numbers.length}`, ...filterNames()].join(" · "));
  const step = (number, text) => (number === undefined ? make("span.quiet", text) : linkTo(number, text));
  position.id = "position";
  return make("nav", position, step(neighbour(-1), "← Previous"), step(neighbour(1), "Next →"));
}

// A report that was made from another folder has the same scripts under longer or shorter names.
function numberOf(name) {
  if (names.includes(name)) return names.indexOf(name);
  const alike = names.filter((one) => one.endsWith(`/${name}`) || name.endsWith(`/${one}`));
  return alike.length === 1 ? names.indexOf(alike[0]) : null;
}

// Sets `state` and `current`, and returns what the reader should know of the link.
function readAddress() {
  const hash = location.hash.slice(1);
  const isPosition = /^\d+$/.test(hash);
  state = new URLSearchParams(isPosition ? "" : hash);
  const name = isPosition ? (names[hash - 1] ?? `number ${hash}`) : state.get("script");
  current = name ? numberOf(name) : null;
  if (!name) return "";
  if (current === null) return `This report has no script ${name}.`;
  if (name !== names[current]) return `This report has no script ${name}. This is ${names[current]}.`;
  if (!isPosition) return "";
  replaceAddress({ script: name });
  return `The link asked for script number ${hash}. In an earlier report that may have been another one.`;
}

function route() {
  const previous = current;
  const notice = readAddress();
  Object.assign(byId("notice"), { textContent: notice, hidden: !notice });
  showFilters();
  clearScript();
  byId("overview").hidden = current !== null;
  view.hidden = current === null;
  document.title = current === null ? TITLE : `${short(names[current])} · ${TITLE}`;
  if (current !== null) drawScript(load(current), tags[current].result[0], drawNavigation());
  else listed().find((row) => Number(row.dataset.number) === previous)?.querySelector("a").focus();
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
  if (event.key === "Escape") {
    location.hash = current === null ? byId("clear").hash : address({ script: "" });
  } else if (event.key === "/" && !typing) {
    if (current !== null) history.pushState(null, "", address({ script: "" }));
    route();
    search.focus();
  } else if (typing && ["Enter", "ArrowDown"].includes(event.key)) {
    moveFocus(1);
  } else if (step && current === null) {
    moveFocus(step);
  } else if (step && neighbour(step) !== undefined) {
    location.hash = address({ script: names[neighbour(step)] });
  } else if (["ArrowDown", "ArrowUp"].includes(event.key) && event.target.matches("#script h1")) {
    // Just after a script was opened, the arrows are for its original.
    const original = view.querySelector(".code");
    original.focus();
    original.onkeydown(event);
  } else {
    return;
  }
  event.preventDefault();
};

for (const button of all("[data-filter]")) {
  const kind = button.dataset.filter;
  button.onclick = () => changeFilters({ [kind]: state.get(kind) === button.value ? "" : button.value });
}
for (const button of all("[data-tab]")) {
  button.onclick = () => changeFilters({ tab: button.dataset.tab === "ties" ? "ties" : "" });
}
search.oninput = () => changeFilters({ search: search.value });
window.onhashchange = route;
route();
