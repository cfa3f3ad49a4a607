// Gives the WebAssembly module the files and the terminal of Node.js, on any system.
"use strict";
const fs = require("node:fs");
const path = require("node:path");
const tty = require("node:tty");
const { Engine } = require("./engine");

const STDIN = "/dev/stdin";
const BAR_WIDTH = 30;

/**
 * A pipe that another program made non-blocking refuses to wait, and Windows ends one with an error.
 * @param {() => number} transfer
 */
function patiently(transfer) {
  for (;;) {
    try {
      return transfer();
    } catch (/** @type {any} */ error) {
      if (error.code === "EOF") return 0;
      if (error.code !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 2);
    }
  }
}

/** @param {string} name */
function statusOf(name) {
  try {
    return name === STDIN ? fs.fstatSync(0) : fs.statSync(name);
  } catch {
    return undefined;
  }
}

/** @type {{draft: string, target: string}[]} */
const drafts = [];
process.on("exit", () => drafts.forEach(({ draft }) => fs.rmSync(draft, { force: true })));

/** @satisfies {System} */
const system = {
  kind(name) {
    const status = statusOf(name);
    return !status ? "missing" : status.isFile() ? "regular" : status.isDirectory() ? "folder" : "other";
  },

  open(name) {
    const file = name === STDIN ? 0 : fs.openSync(name, "r");
    const status = fs.fstatSync(file);
    return {
      size: status.isFile() ? status.size : 0,
      close: () => file > 0 && fs.closeSync(file),
      read: (position, to) =>
        patiently(() => fs.readSync(file, to, 0, to.length, status.isFile() ? position : null)),
    };
  },

  list(folder) {
    try {
      return fs.readdirSync(folder);
    } catch {
      return [];
    }
  },

  absolute(name) {
    if (process.platform === "win32") return path.win32.resolve(name).replaceAll("\\", "/");
    return name.startsWith("/") ? name : `${process.cwd().replace(/\/$/, "")}/${name}`;
  },

  draft(name, text) {
    const earlier = statusOf(name);
    if (earlier && !earlier.isFile()) throw Object.assign(new Error(), { code: "EEXIST" });
    if (earlier) fs.accessSync(name, fs.constants.W_OK);
    const target = earlier ? fs.realpathSync(name) : name;
    const draft = `${target}.${process.pid}.part`;
    fs.mkdirSync(path.dirname(target), { recursive: true });
    const file = fs.openSync(draft, "wx");
    drafts.push({ draft, target });
    if (earlier) fs.fchmodSync(file, earlier.mode);
    fs.writeFileSync(file, Buffer.concat([text, Buffer.from("\n")]));
    fs.closeSync(file);
  },

  commit: () => drafts.forEach(({ draft, target }) => fs.renameSync(draft, target)),

  print(stream, bytes) {
    // A Windows console shows UTF-8 properly only through Node's own stream.
    if (tty.isatty(stream)) (stream === 1 ? process.stdout : process.stderr).write(Buffer.from(bytes));
    else for (let done = 0; done < bytes.length; ) done += patiently(() => fs.writeSync(stream, bytes, done));
  },

  progress({ label, share }) {
    const bar = "#".repeat(Math.min(Math.max(share, 0), 1) * BAR_WIDTH).padEnd(BAR_WIDTH, ".");
    if (tty.isatty(2)) process.stderr.write(`\r${label && share >= 0 ? `${label} [${bar}]` : label}\x1b[K`);
  },
};

/** @param {string} modulePath */
const load = (modulePath) => new Engine(new WebAssembly.Module(fs.readFileSync(modulePath)), system);

module.exports = { load };
