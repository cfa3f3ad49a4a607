// Loads the npm package into the host that the argument names, and prints what it finds as JSON.
import { DatabaseSync } from "node:sqlite";
import Database from "better-sqlite3";
import { libraryPath, load, type LoadOptions } from "lrubloom";

function answer(sql: string, options?: LoadOptions): unknown {
  const db =
    process.argv[2] === "node:sqlite"
      ? new DatabaseSync(":memory:", { allowExtension: true })
      : new Database(":memory:");
  load(db, options);
  try {
    const statement: { get(): unknown } = db.prepare(`SELECT ${sql} AS value`);
    return (statement.get() as { value: unknown }).value;
  } catch (error) {
    return String(error);
  }
}

export function misuse(): void {
  // @ts-expect-error: a path is no connection
  load("cache.db");
}

const advise = `lru_advise('file:whole.log', '{"target": 0.5}')`;
console.log(
  JSON.stringify({
    library: libraryPath(),
    advice: answer(advise),
    locked: answer(advise, { locked: true }),
  }),
);
