/** The picture of a procedure's data movement, as a page with no script. */
import { REVEAL } from "./editors";
import type { Movement, MovementEvent } from "./protocol";

const KINDS: Record<MovementEvent["kind"], { verb: string; lane: "host" | "link" | "device" }> = {
  "host-read": { verb: "read", lane: "host" },
  "host-write": { verb: "write", lane: "host" },
  unfollowed: { verb: "cannot follow", lane: "host" },
  to: { verb: "copy in", lane: "link" },
  from: { verb: "copy back", lane: "link" },
  alloc: { verb: "allocate", lane: "device" },
  launch: { verb: "launch", lane: "device" },
  release: { verb: "release", lane: "device" },
};

export interface Style {
  uri: string;
  cspSource: string;
}

export function movementPage(uri: string, movement: Movement | null, style: Style): string {
  return `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src ${escaped(style.cspSource)}">
<link rel="stylesheet" href="${escaped(style.uri)}">
</head>
<body>${movement ? picture(uri, movement) : "<p>Put the cursor in a procedure to see its data movement.</p>"}</body>
</html>`;
}

function picture(uri: string, { procedure, events }: Movement): string {
  const heading = `<h1>Data movement in <code>${escaped(procedure)}</code></h1>`;
  if (!events.length) {
    return `${heading}<p>It moves no data and launches no kernel.</p>`;
  }
  const rows = events.map((event, at) => loops(events[at - 1]?.depth ?? 0, event.depth) + row(uri, event));
  return `${heading}
<header class="row"><span class="line">Line</span><b class="host">Host</b><b class="device">Device</b></header>
${rows.join("\n")}${loops(events.at(-1)?.depth ?? 0, 0)}`;
}

/** Opens or closes a box for each loop between two depths. */
function loops(from: number, to: number): string {
  return to > from ? '<section><span class="loop">in a loop</span>'.repeat(to - from) : "</section>".repeat(from - to);
}

function row(uri: string, { line, kind, label, bytes, conditional, note }: MovementEvent): string {
  const link = `command:${REVEAL}?${encodeURIComponent(JSON.stringify([{ uri, line }]))}`;
  const { verb, lane } = KINDS[kind];
  const size = bytes && kind !== "release" ? `<small>${escaped(bytes)} bytes</small>` : "";
  const remark = note ?? (conditional ? "on some paths" : "");
  const caveat = lane === "link" || kind === "unfollowed" ? `<small>${escaped(remark)}</small>` : "";
  return `<a class="row" href="${escaped(link)}" title="${escaped(remark)}">
<span class="line">${String(line + 1)}</span>
<span class="${lane} ${kind}${conditional ? " conditional" : ""}">${verb} <code>${escaped(label)}</code>
${size}${caveat}</span></a>`;
}

function escaped(text: string): string {
  return text.replaceAll(/[&<>"']/g, (character) => `&#${String(character.charCodeAt(0))};`);
}
