/** What ext/web/session.c takes and gives. */
interface Option {
  name: string;
  flag: string;
  help: string;
  isSwitch: boolean;
  isAboutFiles: boolean;
  choices: string[];
}

interface AdviceRequest {
  files: string[];
  selection: number;
  options: Record<string, string>;
  currentName: string | null;
}

/** A size on the curve, `x` and `y` percent from the plot's left and bottom. */
interface Stop {
  x: number;
  y: number;
  text: string;
  settings: string[];
  isAnswer: boolean;
}

interface Answer {
  json: string;
  html: string;
  stops: Stop[];
  command: string;
}

interface Refusal {
  error: string;
  stage: "question" | "reading";
}

interface Progress {
  label: string;
  share: number;
}

/** An open file. A pipe has size 0, and ignores the position. */
interface Source {
  size: number;
  read(position: number, to: Uint8Array): number;
  close(): void;
}

/** What the module needs around it, as in ext/web/platform.h. Only the command uses the optional part. */
interface System {
  kind(path: string): "missing" | "regular" | "folder" | "other";
  open(path: string): Source;
  progress(progress: Progress): void;
  list?(folder: string): string[];
  absolute?(path: string): string;
  draft?(path: string, text: Uint8Array): void;
  commit?(): void;
  print?(stream: number, bytes: Uint8Array): void;
}

/** The worker's script follows engine.js in one text. */
declare const Engine: typeof import("./engine").Engine;

/** What scripts/install/web.py puts in the page. Binary parts are in base64. */
declare const PARTS: {
  module: string;
  worker: string;
  options: Option[];
  exampleLog: string;
  exampleConfiguration: string;
};

/** It is declared only for workers, whose types cannot be loaded beside a page's. */
declare class FileReaderSync {
  readAsArrayBuffer(blob: Blob): ArrayBuffer;
}
