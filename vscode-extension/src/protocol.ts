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
  text: string;
  /** For each line of `text`, the line of source that it comes from. */
  sourceLines: (number | null)[];
  kernelLine: number;
  lastLine: number;
}

export interface Kernel extends Place {
  procedure: string;
  mode: "spmd" | "generic";
  unsupported: number;
  findings: { errors: number; warnings: number; hints: number };
  resources: string | null;
}

export interface MovementEvent {
  line: number;
  kind: "to" | "from" | "alloc" | "release" | "launch" | "host-read" | "host-write" | "unfollowed";
  label: string;
  bytes: string | null;
  /** How many host loops enclose it. */
  depth: number;
  conditional: boolean;
  note: string | null;
}

export interface Movement {
  procedure: string;
  events: MovementEvent[];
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
export const KERNELS = new RequestType<{ uri?: string }, Kernel[] | null, void>("omp-lsp/kernels");
export const PROJECT = new RequestType<{ uri: string }, Project | null, void>("omp-lsp/project");
export const DATA_MOVEMENT = new RequestType<Place, Movement | null, void>("omp-lsp/dataMovement");
export const ARCHITECTURES = new RequestType<{ uri: string }, Architectures | null, void>("omp-lsp/architectures");
