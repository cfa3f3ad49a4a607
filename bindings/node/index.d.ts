/** A `Database` of better-sqlite3, or a `DatabaseSync` of node:sqlite with `allowExtension`. */
export interface Connection {
  loadExtension(path: string): unknown;
  exec(sql: string): unknown;
}

export interface LoadOptions {
  /** The connection's SQL can neither reach a file through lrubloom nor change its settings. */
  locked?: boolean;
}

/** The absolute path of the extension for this machine. */
export function libraryPath(): string;

/** Adds lrubloom's functions to the connection. */
export function load(connection: Connection, options?: LoadOptions): void;
