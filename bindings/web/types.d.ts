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

/** A file that can be read at any position. */
interface Source {
  name: string;
  size: number;
  read(position: number, size: number): Uint8Array;
}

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
