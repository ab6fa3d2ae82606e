// Reads the facts, and draws every part again whenever a filter changes. The filters are kept after # in the URL.

const facts = JSON.parse($("facts").textContent);
const FACETS = ["namespace", "kind", "account", "region"];
const form = $("filters");
const byAddress = new Map(facts.resources.map((one) => [one.address, one]));
const order = {title: "State", sign: 1};

function prepare() {
  const repairsOf = grouped(facts.repairs, (one) => [one.address]);
  const index = (one, ...more) => {
    [one.namespace, one.kind] = one.address.split("/");
    one.words = [one.address, one.id, ...more.flat()].join("\n").toLowerCase();
  };
  for (const one of facts.resources) {
    const repairs = repairsOf.get(one.address) ?? [];
    one.actors ??= [];
    one.repairs = repairs.length;
    one.drifting = Boolean(one.diff) || ["Drifted", "Missing"].includes(one.state);
    index(one, one.labels, one.reason, one.actors, [...new Set(repairs.flatMap((repair) => repair.actors))]);
  }
  for (const one of facts.repairs) {
    one.state = byAddress.get(one.address)?.state;
    index(one, byAddress.get(one.address)?.labels, one.actors);
  }
  for (const name of ["state", ...FACETS]) {
    const values = name === "state" ? STATES : [...new Set(facts.resources.map((one) => one[name]))].sort();
    form.elements[name].append(new Option("All", ""), ...values.map((value) => new Option(value, value)));
  }
}

function draw() {
  const chosen = Object.fromEntries(new FormData(form));
  const words = chosen.q.toLowerCase().split(/\s+/).filter(Boolean);
  const facets = ["state", ...FACETS].filter((name) => chosen[name]);
  const passes = (one) =>
    facets.every((name) => one[name] === chosen[name]) && words.every((word) => one.words.includes(word));
  const resources = facts.resources.filter(passes);
  const repairs = facts.repairs.filter(passes);
  const filtered = words.length || facets.length;
  const paused = facts.pauses.filter((one) => !filtered || one.covers.some((at) => passes(facts.resources[at])));
  const focus = document.activeElement.dataset.key;
  const parts = {
    tiles: tiles(resources, repairs),
    timeline: timeline(repairs, facts.repairs.at(-1)?.time, facts.now),
    durations: durations(repairs),
    actors: actors(repairs, chosen, choose),
    drift: drift(resources, facts.now),
    pauses: pauses(paused, facts.now),
    resources: table(resources, order, sortBy),
    shown: [filtered ? `${number(resources.length)} of ${number(facts.resources.length)}` : number(resources.length)],
  };
  for (const facet of FACETS) parts[`by-${facet}`] = breakdown(resources, facet, chosen, choose);
  for (const [id, nodes] of Object.entries(parts)) $(id).replaceChildren(...nodes);
  if (focus) [...document.querySelectorAll("[data-key]")].find((node) => node.dataset.key === focus)?.focus();
}

function changed() {
  draw();
  history.replaceState(null, "", `#${new URLSearchParams([...new FormData(form)].filter(([, value]) => value))}`);
}

function choose(filter, value) {
  form.elements[filter].value = value;
  changed();
}

function sortBy(title) {
  const first = title === "Repairs" ? -1 : 1;
  Object.assign(order, {title, sign: title === order.title ? -order.sign : first});
  draw();
}

function restore() {
  const saved = new URLSearchParams(location.hash.slice(1));
  for (const name of ["q", "state", ...FACETS]) {
    const field = form.elements[name];
    field.value = saved.get(name) ?? "";
    if (field.selectedIndex < 0) field.value = "";
  }
  draw();
}

function setTheme(dark) {
  document.documentElement.dataset.theme = dark ? "dark" : "light";
  $("theme").ariaPressed = dark;
}

document.title = `undrift ${facts.deployment}`;
$("deployment").textContent = facts.deployment;
$("made").textContent =
  `${stamp(facts.now)} UTC · ${facts.swept ? `swept ${span(facts.now - facts.swept)} before` : "no sweep yet"}`;
$("period").textContent = `${facts.cut ? `the newest ${number(facts.repairs.length)}, in ` : ""}the last ${span(facts.now - facts.since)}`;
$("footer").textContent = `Made by undrift ${facts.version}. Times are in UTC. Writes that an apply asked for are not counted as repairs.`;
if (facts.brake) {
  $("banner").hidden = false;
  $("banner").textContent = `The brake has been on since ${stamp(facts.brake)}: repairs wait for "undrift resume --all".`;
}
form.elements.q.oninput = changed;
for (const list of form.querySelectorAll("select")) list.onchange = changed;
form.onsubmit = (event) => event.preventDefault();
$("clear").onclick = () => {
  form.reset();
  changed();
};
$("theme").onclick = () => setTheme($("theme").ariaPressed !== "true");
addEventListener("hashchange", restore);
addEventListener("keydown", (event) => {
  if (event.key === "/" && !event.target.matches("input, select")) {
    event.preventDefault();
    form.elements.q.focus();
  }
});
$("theme").ariaPressed = matchMedia("(prefers-color-scheme: dark)").matches;
prepare();
restore();
