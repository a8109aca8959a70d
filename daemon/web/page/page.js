// Draws status.json and history.json. Names, keys and messages are users' text: they enter the page
// only through make(), as text nodes, and never as markup.
"use strict";

const REFRESH_MS = 5000, FIRST_RETRY_MS = 500, MOST_REGIONS = 12;
const LEVELS = ["critical", "warning", "note"];
const SVG = "http://www.w3.org/2000/svg";

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat().filter((child) => child !== null));
  return element;
}

const make = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);
const draw = (tag, attributes, ...children) => fill(document.createElementNS(SVG, tag), attributes, children);
const quiet = (...text) => make("span", { class: "quiet" }, ...text);
const badge = (kind, text = kind) => make("span", { class: `badge ${kind}` }, text);

// ---- Figures. Each shows what is unknown as a dash. ----------------------------------------------

const known = (show) => (value) => (value === null ? "–" : show(value));
const number = known((n) => n.toLocaleString("en", { maximumFractionDigits: n < 10 ? 1 : 0 }));
const percent = known((share) => `${number(100 * share)}%`);
const times = known((factor) => `${number(factor)}×`);
const duration = known((ms) => (ms < 1000 ? `${number(ms)} ms` : `${number(ms / 1000)} s`));
const clock = (ms) => new Date(ms).toISOString().slice(11, 19);
const count = (n, word) => `${number(n)} ${word}${n === 1 ? "" : "s"}`;

const size = known((bytes) => {
  const power = Math.min(4, Math.floor(Math.log2(Math.max(bytes, 1)) / 10));
  return `${number(bytes / 1024 ** power)} ${["B", "KB", "MB", "GB", "TB"][power]}`;
});

function ago(time, now) {
  if (time === null) return "never";
  const minutes = Math.floor((now - Date.parse(`${time.replace(" ", "T")}Z`)) / 60000);
  if (minutes < 1) return "just now";
  if (minutes < 120) return `${minutes} min ago`;
  return minutes < 2880 ? `${Math.floor(minutes / 60)} h ago` : `${Math.floor(minutes / 1440)} days ago`;
}

// The first `left` columns are words, and the others figures.
function grid(columns, left, records) {
  const side = (i) => (i < left ? { class: "left" } : {});
  const cells = (record) => Object.values(columns).map((show, i) => make("td", side(i), show(record)));
  return make("div", { class: "scroll" }, make("table", {},
    make("tr", {}, Object.keys(columns).map((title, i) => make("th", side(i), title))),
    records.map((record) => make("tr", {}, cells(record)))));
}

// ---- Parts ---------------------------------------------------------------------------------------

function advice(warning) {
  return make("div", { class: "advice" }, badge(warning.level),
    make("div", {}, make("p", {}, warning.message), quiet(warning.fix_in), make("code", {}, warning.fix)));
}

function state(index) {
  const share = index.build_progress ? { value: index.build_progress } : {};
  return [
    badge(index.state),
    index.state === "building" ? make("progress", { "aria-label": "Regions finished", ...share }) : null,
    index.detail ? quiet(index.detail) : null,
  ];
}

function indexGrid(indexes, now) {
  return grid({
    "Index": (index) => index.index,
    "State": state,
    "Mode": (index) => index.maintenance ?? "–",
    "Size": (index) => size(index.bytes),
    "Pending": (index) => percent(index.pending),
    "Journal": (index) => number(index.journaled),
    "Lag": (index) => duration(index.lag_ms),
    "Write amp.": (index) => times(index.amplification),
    "Used": (index) => ago(index.last_used, now),
    "Verified": (index) => [ago(index.last_verify, now), index.faults ? quiet(count(index.faults, "fault")) : null],
  }, 3, indexes);
}

// The least of 1, 2, 5, 10, 20... that is no less.
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 5, 10].find((step) => step * power >= value);
}

function lagChart(points, now) {
  const width = 1190, height = 130, left = 56, right = width - 8, top = 8, bottom = height - 22;
  const start = Math.min(points[0].time, now - 60000);
  const most = roundUp(Math.max(10, ...points.map((point) => point.ms)));
  const x = (time) => left + ((right - left) * (time - start)) / (now - start);
  const y = (ms) => bottom - ((bottom - top) * ms) / most;
  const line = points.map((point) => `${x(point.time)},${y(point.ms)}`).join(" ");
  const last = points.at(-1);
  return draw("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": "Lag over time" },
    [0, most / 2, most].flatMap((ms) => [
      draw("line", { x1: left, x2: right, y1: y(ms), y2: y(ms) }),
      draw("text", { x: left - 8, y: y(ms) + 4, "text-anchor": "end" }, duration(ms)),
    ]),
    ["start", "middle", "end"].map((anchor, i) => {
      const time = start + ((now - start) * i) / 2;
      return draw("text", { x: x(time), y: height - 4, "text-anchor": anchor }, clock(time));
    }),
    draw("polygon", { points: `${x(points[0].time)},${bottom} ${line} ${x(last.time)},${bottom}` }),
    draw("polyline", { points: line }),
    draw("circle", { cx: x(last.time), cy: y(last.ms), r: 3 }));
}

const rateOf = (region) => region.reads_per_s + region.writes_per_s;

function regionBar(region, most) {
  const part = (kind, rate) => {
    const bar = make("div", { class: kind });
    bar.style.width = `${(100 * rate) / most}%`;
    return bar;
  };
  const start = region.start_key ?? "(first)";
  const title = `From ${start}\nRegion ${region.region}\n${size(region.bytes)} in ${count(region.store_files, "file")}`;
  return make("div", { class: region.hot ? "region hot" : "region", title },
    make("code", {}, start),
    make("div", { class: "bar" }, part("reads", region.reads_per_s), part("writes", region.writes_per_s)),
    quiet(region.server),
    make("span", {}, `${region.hot ? "hot " : ""}${number(rateOf(region))}/s`));
}

// Of very many regions, the busiest are shown, still in key order.
function load(line, most) {
  const busiest = new Set([...line.regions].sort((a, b) => rateOf(b) - rateOf(a)).slice(0, MOST_REGIONS));
  const hidden = line.regions.length - busiest.size;
  return make("div", {},
    make("h4", {}, line.index ?? `${line.table} (the table)`),
    line.regions.filter((region) => busiest.has(region)).map((region) => regionBar(region, most)),
    hidden ? quiet(`and ${count(hidden, "quieter region")}`) : null);
}

function tableSection(table, lines, history) {
  const indexes = lines.filter((line) => line.table === table.table && line.index !== null && line.state !== "journaled");
  const points = history.lag.filter(([name]) => name === table.table).map(([, time, ms]) => ({ time, ms }));
  const loaded = [table, ...indexes].filter((line) => line.regions.length);
  const most = loaded.flatMap((line) => line.regions).reduce((rate, region) => Math.max(rate, rateOf(region)), 1);
  const key = (kind) => [make("span", { class: `key ${kind}` }), kind];
  return make("section", {},
    make("h2", {}, table.table, quiet(size(table.bytes), table.regions.length ? ` in ${count(table.regions.length, "region")}` : null)),
    indexes.length ? indexGrid(indexes, history.reported_at) : quiet("No indexes."),
    points.length ? [make("h3", {}, "Lag of asynchronous indexes", quiet("UTC")), lagChart(points, history.reported_at)] : null,
    loaded.length ? [
      make("h3", {}, "Load per region", quiet("rows a second, by first key", key("reads"), key("writes"))),
      make("div", { class: "loads" }, loaded.map((line) => load(line, most))),
    ] : null);
}

function serverSection(servers, now) {
  return make("section", {}, make("h2", {}, "Region servers"), grid({
    "Server": (server) => server.server,
    "Started": (server) => ago(server.started, now),
    "Heap": (server) => `${size(server.heap_bytes)} of ${size(server.max_heap_bytes)}`,
    "Cache hits": (server) => percent(server.cache_hits),
    "Time in GC": (server) => percent(server.gc),
    "Pauses over 1 s": (server) => number(server.pauses),
  }, 1, servers));
}

// ---- The page ------------------------------------------------------------------------------------

function show(lines, history) {
  const tables = lines.filter((line) => line.index === null);
  const servers = [...new Map(tables.flatMap((table) => table.servers).map((server) => [server.server, server])).values()];
  const warnings = [...lines, ...servers].flatMap((owner) => owner.warnings);
  const ranked = LEVELS.map((level) => warnings.filter((warning) => warning.level === level));
  const [critical, others] = ranked.map((some) => some.length);
  const verdict = [
    critical ? badge("critical", `${critical} critical`) : null,
    others ? badge("warning", count(others, "warning")) : null,
    critical || others ? null : badge("good", "healthy"),
  ];
  const sections = [
    warnings.length ? make("section", {}, make("h2", {}, "To look at"), ranked.flat().map(advice)) : null,
    ...tables.map((table) => tableSection(table, lines, history)),
    tables.length ? null : make("section", {}, "This store has no tables."),
    servers.length ? serverSection(servers, history.reported_at) : null,
  ];
  document.getElementById("verdict").replaceChildren(...verdict.filter(Boolean));
  document.getElementById("time").textContent = `as of ${clock(history.reported_at)} UTC`;
  document.getElementById("report").replaceChildren(...sections.filter(Boolean));
}

function showFailure(text) {
  Object.assign(document.getElementById("failure"), { hidden: !text, textContent: text });
}

// Null while there is no report.
async function read(path) {
  const response = await fetch(path);
  return response.ok ? response.json() : null;
}

async function refresh() {
  let lines = null;
  try {
    const history = await read("history.json");
    lines = history && (await read("status.json"));
    showFailure(history?.failure && `The store cannot be examined: ${history.failure}`);
    // Drawing would take away a fix that is being copied.
    if (lines && getSelection().isCollapsed) show(lines, history);
  } catch (error) {
    showFailure(`The daemon does not answer: ${error.message}`);
  }
  setTimeout(refresh, lines ? REFRESH_MS : FIRST_RETRY_MS);
}

refresh();
