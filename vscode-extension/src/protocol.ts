/** The server's own requests. They are private to it and this extension. Lines count from 0. */
import { type Range, RequestType } from "vscode-languageclient";

export type Side = "host" | "device";
export type Stage = "pft" | "mlir" | "llvm" | "asm";

export interface Place {
  uri: string;
  line: number;
}

/** The argument of the server's commands. */
export interface Target extends Place {
  stage?: Stage;
  arch?: string;
}

export interface Preview {
  title: string;
  /** Why a part of the kernel is only an opaque call. */
  problem: string | null;
  text: string;
  /** For each line of `text`, the line of source that it comes from. */
  sourceLines: (number | null)[];
  kernelLine: number;
  lastLine: number;
}

export interface Kernel extends Place {
  procedure: string;
  mode: "spmd" | "generic";
  /** Why it cannot be built. */
  obstacle: string | null;
  findings: { errors: number; warnings: number; hints: number };
  build: { figures: string; registers: number | null; summary: string; remarks: string[] } | null;
}

export interface Kernels {
  kernels: Kernel[];
  isSearching: boolean;
  /** Sentences on the target regions that macros switch off. */
  unseen: string[];
}

export interface MovementItem {
  name: string;
  bytes: string | null;
  isConditional: boolean;
  note: string | null;
  /** Why its copy is needless. */
  waste: string | null;
}

/** What a run did. */
export interface Traffic {
  launches: number;
  copies: number;
  bytes: number;
}

export interface MovementRow extends Place {
  kind: "to" | "from" | "alloc" | "release" | "launch" | "host-read" | "host-write" | "unfollowed" | "loop" | "call";
  /** The variables. A launch, a loop and a call have one item, which names them. */
  items: MovementItem[];
  rows: MovementRow[];
  inside: { launches: number; copies: number; needless: number; unfollowed: number };
  run: Traffic | null;
}

export interface Movement {
  procedure: string;
  rows: MovementRow[];
  run: { program: string; total: Traffic } | null;
}

export interface Ran {
  exitCode: number;
  device: string;
  /** How many a checked run has. */
  findings?: number;
}

export interface Architectures {
  current: string;
  choices: string[];
  /** The omp-lsp.toml that sets it, if one does. */
  fixedBy: string | null;
}

export interface Project {
  /** Null if the project names none. */
  configuration: string | null;
  configurations: string[];
  /** Sentences on what is not seen in the file. */
  unseen: string[];
}

/** The data of a failed build's or run's error. */
export interface Failure {
  notes?: { uri: string; range: Range; message: string }[];
}

export const PREVIEW = new RequestType<Target & { side: Side }, Preview | { problem: string } | null, void>(
  "omp-lsp/preview",
);
export const KERNELS = new RequestType<object, Kernels, void>("omp-lsp/kernels");
export const PROJECT = new RequestType<{ uri: string }, Project | null, void>("omp-lsp/project");
export const DATA_MOVEMENT = new RequestType<Place, Movement | null, void>("omp-lsp/dataMovement");
export const ARCHITECTURES = new RequestType<{ uri: string }, Architectures | null, void>("omp-lsp/architectures");
