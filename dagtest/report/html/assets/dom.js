"use strict";
// Building blocks. Every string becomes a text node, so the user's text can never be markup.

const DATA = JSON.parse(document.getElementById("data").textContent);
const PAGE_SIZE = 300;

// Worst first. A check runs nothing, so its tasks are "error", "warning", "gap" or "checked".
const STATES = {
  failed: ["✕", "failed"],
  error: ["✕", "error"],
  warning: ["!", "warning"],
  not_run: ["–", "not run"],
  gap: ["–", "not checked"],
  upstream_failed: ["–", "upstream failed"],
  assumed: ["~", "passed on assumptions"],
  success: ["✓", "passed"],
  checked: ["✓", "clean"],
  skipped: ["○", "skipped"],
  idle: ["·", "not in this run"],
};

const worst = (states) => Object.keys(STATES).find((state) => states.includes(state));
const count = (number, noun) =>
  `${number.toLocaleString("en")} ${number === 1 ? noun : noun.replace(/ or |$/g, "s$&")}`;
const byName = new Intl.Collator("en", { numeric: true }).compare;
const place = (item) => (item.line ? `${item.path}:${item.line}` : item.path);
const printable = (text) =>
  text.replace(/[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]/g, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, "0")}`;
  });

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value || value === 0) element.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) {
    if (child) element.append(child instanceof Node ? child : printable(String(child)));
  }
  return element;
}

const h = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function groupBy(items, key) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(key(item))) groups.set(key(item), []);
    groups.get(key(item)).push(item);
  }
  return groups;
}

const route = (view, parameters = {}) =>
  `#${new URLSearchParams(Object.entries({ view, ...parameters }).filter(([, value]) => value))}`;
const link = (href, ...children) => h("a", { href }, children);
const dot = (state) => h("span", { class: `dot ${state}`, title: STATES[state][1] }, STATES[state][0]);
const badge = (state, text = STATES[state][1]) => h("span", { class: `badge ${state}` }, text);
const section = (title, ...children) => h("section", {}, h("h3", {}, title), children);
const breakable = (name) => name.split(/(?<=[_./])/).map((part) => [part, h("wbr")]);
const empty = (text) => h("p", { class: "empty" }, text);
const faint = (text) => text && h("p", { class: "faint" }, text);
const help = (text) => text && h("p", { class: "help" }, h("b", {}, "Help "), text);
const bullets = (texts) =>
  h(
    "ul",
    { class: "bullets" },
    texts.map((text) => h("li", {}, text)),
  );
const notice = (what) => h("p", { class: "card notice warning", role: "alert" }, `This report has no ${what}.`);
const errorText = (error) => (error.message ? `${error.type}: ${error.message}` : error.type);
const errorBlock = (error) => h("pre", { class: "raised" }, errorText(error), h("small", {}, `\n${place(error)}`));

const SQL_TOKEN = new RegExp(
  "(--.*|/\\*[^]*?(?:\\*/|$))|('(?:[^'\\\\]|\\\\.)*'|\"[^\"]*\")|(`[^`]*`)|\\b(" +
    "all|alter|and|as|asc|begin|between|by|case|cast|commit|copy|create|cross|delete|desc|distinct|drop|else|end|" +
    "exists|from|full|group|having|if|in|inner|insert|into|is|join|left|like|limit|matched|merge|not|null|on|or|" +
    "order|over|partition|qualify|replace|schema|select|set|table|then|truncate|union|update|using|values|view|" +
    "when|where|with)\\b",
  "gi",
);

function sqlBlock(text) {
  const kinds = ["comment", "string", "quoted", "keyword"];
  const pieces = text.split(SQL_TOKEN).map((piece, index) => {
    const kind = kinds[(index % (kinds.length + 1)) - 1];
    return kind && piece ? h("span", { class: kind }, piece) : piece;
  });
  return h("pre", { class: "sql" }, pieces);
}

const cell = (value, attributes = {}) =>
  value === null
    ? h("td", { class: "faint", ...attributes }, "NULL")
    : h("td", attributes, typeof value === "object" ? JSON.stringify(value) : String(value));

const figureOf = (columns, rows, caption) =>
  h(
    "figure",
    {},
    h(
      "table",
      {},
      h(
        "tr",
        {},
        columns.map((name) => h("th", {}, name)),
      ),
      rows,
    ),
    h("figcaption", {}, caption),
  );

function sampleTable({ columns, rows, total }, when) {
  const shown = rows.length < total ? `first ${rows.length} of ` : "";
  const lines = rows.map((row) =>
    h(
      "tr",
      {},
      row.map((value) => cell(value)),
    ),
  );
  return figureOf(columns, lines, `${shown}${count(total, "row")} ${when}`);
}

const hasAll = (text, words) => words.every((word) => text.toLowerCase().includes(word));

// A list with a search box. It builds one page of rows at a time, and keeps its search and length across visits.
const searches = new Map();

function searchable(noun, items, textOf, rowOf, current = null) {
  if (!searches.has(noun)) searches.set(noun, { text: "", limit: PAGE_SIZE });
  const search = searches.get(noun);
  const rows = h("div", { class: "rows" });
  const more = () => {
    const first = rows.children.length - 1;
    search.limit += PAGE_SIZE;
    draw();
    const row = rows.children[first];
    (row.querySelector("a, summary") ?? row).focus();
  };
  const draw = () => {
    const words = search.text.toLowerCase().split(/\s+/).filter(Boolean);
    const matches = items.filter((item) => hasAll(textOf(item), words));
    const shown = matches.slice(0, Math.max(search.limit, matches.indexOf(current) + 10));
    const left = matches.length - shown.length;
    rows.replaceChildren();
    fill(rows, {}, [
      shown.map((item) => rowOf(item, words)),
      left && h("button", { onclick: more }, `Show more (${left} left)`),
      !matches.length && empty("Nothing matches."),
    ]);
    if (rows.querySelector(":scope > a")) oneTabStop(rows);
  };
  const oninput = (event) => {
    Object.assign(search, { text: event.target.value, limit: PAGE_SIZE });
    draw();
  };
  const onkeydown = (event) => {
    const first = rows.querySelector(":scope > a.match") ?? rows.querySelector(":scope > a");
    if (!first || !["Enter", "ArrowDown"].includes(event.key)) return;
    event.preventDefault();
    first.focus();
    if (event.key === "Enter") first.click();
  };
  draw();
  const label = `Search ${count(items.length, noun)}`;
  const box = { type: "search", placeholder: label, "aria-label": label, value: search.text, oninput, onkeydown };
  return [h("input", box), rows];
}

function envSwitch(envs, current, hrefOf) {
  if (envs.length < 2) return current !== "default" && h("span", { class: "badge idle" }, current);
  const option = (env) => h("a", { href: hrefOf(env), "aria-current": env === current && "true" }, env);
  return h("nav", { class: "switch", "aria-label": "Environment" }, envs.map(option));
}
