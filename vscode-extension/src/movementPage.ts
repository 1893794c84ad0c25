/** The picture of a procedure's data movement, as HTML. `media/movement.js` adds clicks, and remembers what is open. */
import { counted } from "./editors";
import type { Movement, MovementItem, MovementRow, Traffic } from "./protocol";

const KINDS = {
  "host-read": { verb: "read", lane: "host" },
  "host-write": { verb: "write", lane: "host" },
  unfollowed: { verb: "cannot follow", lane: "callee" },
  to: { verb: "copy in", lane: "link" },
  from: { verb: "copy back", lane: "link" },
  alloc: { verb: "allocate", lane: "device" },
  launch: { verb: "launch", lane: "device" },
  release: { verb: "release", lane: "device" },
};

/** A row with more variables names this many, and opens to list them all. */
const MOST_NAMED = 3;

export interface Media {
  style: string;
  script: string;
  cspSource: string;
}

export function movementPage(movement: Movement | null, media: Media): string {
  const source = escaped(media.cspSource);
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${source}; script-src ${source}">
<link rel="stylesheet" href="${escaped(media.style)}">
</head>
<body>${movement ? picture(movement) : "<p>Put the cursor in a procedure to see its data movement.</p>"}
<script src="${escaped(media.script)}"></script></body>
</html>`;
}

function picture({ procedure, rows, run }: Movement): string {
  const heading = `<h1>Data movement in ${code(procedure)}</h1>`;
  if (!rows.length) {
    return `${heading}<p>It moves no data and launches no kernel.</p>`;
  }
  const total = run ? `<p class="measured">The last run of ${escaped(run.program)}: ${traffic(run.total)}.</p>` : "";
  return `${heading}${total}
<header class="row"><span class="line">Line</span><b class="host">Host</b><b class="device">Device</b></header>
${block(rows, procedure)}`;
}

/** A row's key has no line number, so that it stays open through edits. */
function block(rows: MovementRow[], around: string): string {
  const seen = new Map<string, number>();
  const drawn = rows.map((row) => {
    const name = `${around}/${row.kind} ${row.items[0]?.name ?? ""}`;
    seen.set(name, (seen.get(name) ?? 0) + 1);
    const key = `${name} ${String(seen.get(name))}`;
    return row.kind === "loop" ? loop(row, key) : row.kind === "call" ? call(row, key) : step(row, KINDS[row.kind], key);
  });
  return drawn.join("\n");
}

function loop(row: MovementRow, key: string): string {
  const title = `<a class="title" ${place(row)}>${code(row.items[0]?.name ?? "")}</a>`;
  return `<section class="loop">${title}${block(row.rows, key)}</section>`;
}

function call(row: MovementRow, key: string): string {
  const { launches, copies, needless, unfollowed } = row.inside;
  const [callee] = row.items;
  const facts = [
    launches && counted(launches, "launch", "launches"),
    copies && counted(copies, "copy", "copies"),
    !launches && !copies && "on the host",
    unfollowed && `${unfollowed.toLocaleString("en")} not followed`,
    callee?.isConditional && "on some paths",
    callee?.note && escaped(callee.note),
  ];
  const waste = needless ? ` <b class="waste">${needless.toLocaleString("en")} needless</b>` : "";
  const summary = `${lineOf(row)}<span class="callee">call ${code(callee?.name ?? "")}
<small>${facts.filter(Boolean).join(" · ")}</small>${waste}</span>`;
  return row.rows.length
    ? `<details class="call" data-key="${escaped(key)}"><summary class="row">${summary}</summary>${block(row.rows, key)}</details>`
    : `<div class="row">${summary}</div>`;
}

function step(row: MovementRow, { verb, lane }: { verb: string; lane: string }, key: string): string {
  const wasted = row.items.filter(({ waste }) => waste);
  const items = [...wasted, ...row.items.filter(({ waste }) => !waste)];
  const more = items.length > MOST_NAMED ? ` and ${String(items.length - MOST_NAMED)} more` : "";
  const names = items.slice(0, MOST_NAMED).map(named).join(", ");
  const isConditional = items.every((item) => item.isConditional);
  const remarks = new Set(lane === "link" || row.kind === "unfollowed" ? items.map(remarkOn) : []);
  const size = lane === "link" || row.kind === "alloc" ? sizeOf(items) : "";
  const small = [size, ...(remarks.size === 1 ? remarks : [])].filter(Boolean).map(escaped).join(" · ");
  const [first] = wasted;
  const reason = first ? `${items.length > 1 ? `${String(wasted.length)} ` : ""}needless: ${first.waste ?? ""}` : "";
  const classes = [lane, row.kind, isConditional && "conditional", first && "needless"].filter(Boolean).join(" ");
  const drawing = `${lineOf(row)}<span class="${classes}">${verb} ${names}${more}<small>${small}</small>
<small class="waste">${escaped(reason)}</small><small class="measured">${row.run ? `last run: ${traffic(row.run)}` : ""}</small></span>`;
  if (items.length === 1 || (lane !== "link" && !more)) {
    return `<div class="row" ${place(row)}>${drawing}</div>`;
  }
  return `<details data-key="${escaped(key)}"><summary class="row">${drawing}</summary>
<table>${items.map(listed).join("")}</table></details>`;
}

function listed(item: MovementItem): string {
  const remark = item.waste ? `<span class="waste">${escaped(item.waste)}</span>` : escaped(remarkOn(item));
  return `<tr><td>${named(item)}</td><td>${item.bytes ? `${escaped(item.bytes)} bytes` : ""}</td><td>${remark}</td></tr>`;
}

function remarkOn({ note, isConditional }: MovementItem): string {
  return note ?? (isConditional ? "on some paths" : "");
}

/** The formulas of several variables are too long to add up. */
function sizeOf(items: MovementItem[]): string {
  const total = items.reduce((sum, { bytes }) => sum + Number(bytes?.replaceAll(",", "") ?? NaN), 0);
  const formula = items.length === 1 && items[0]?.bytes ? `${items[0].bytes} bytes` : "";
  return Number.isNaN(total) ? formula : counted(total, "byte");
}

function traffic({ launches, copies, bytes }: Traffic): string {
  const units = ["bytes", "kB", "MB", "GB", "TB"];
  const power = Math.min(Math.floor(Math.log10(bytes || 1) / 3), units.length - 1);
  const size = `${(bytes / 1000 ** power).toLocaleString("en", { maximumSignificantDigits: 3 })} ${units[power] ?? ""}`;
  const facts = [launches && counted(launches, "launch", "launches"), copies && `${counted(copies, "copy", "copies")}, ${size}`];
  return facts.filter(Boolean).join(", ") || "none";
}

const place = ({ uri, line }: MovementRow): string => `data-uri="${escaped(uri)}" data-line="${String(line)}"`;
const lineOf = (row: MovementRow): string => `<a class="line" href="#" ${place(row)}>${String(row.line + 1)}</a>`;
const named = ({ name, waste }: MovementItem): string => code(name, waste ? "waste" : "");

/** A name that is wider than its lane may break after `%` or `_`, and nowhere else. */
function code(text: string, style = ""): string {
  return `<code class="${style}">${escaped(text).replaceAll(/[%_]/g, "$&<wbr>")}</code>`;
}

function escaped(text: string): string {
  return text.replaceAll(/[&<>"']/g, (character) => `&#${String(character.charCodeAt(0))};`);
}
