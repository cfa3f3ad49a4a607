// Runs a command: the native program where the package has one, or else the WebAssembly module.
"use strict";
const { spawn } = require("node:child_process");
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");

/**
 * The module is lrubloom-advise, which also says where a server can be captured.
 * @param {string} name
 * @param {string[]} words
 */
function runModule(name, words) {
  // A configuration's includes are found beside it, by the slashes in its path.
  const withSlashes = (/** @type {string} */ word) => {
    const turned = word.replaceAll("\\", "/");
    return process.platform === "win32" && fs.existsSync(turned.replace(/^--\w+=/, "")) ? turned : word;
  };
  const folder = path.join(__dirname, "wasm");
  /** @type {import("../web/node")} */
  const { load } = require(path.join(folder, "node.js"));
  const given = name === "lrubloom-capture" ? ["redis://"] : words.map(withSlashes);
  process.exitCode = load(path.join(folder, "lrubloom.wasm")).command([name, ...given]);
}

/** @param {"lrubloom-advise" | "lrubloom-capture"} name */
function run(name) {
  const words = process.argv.slice(2);
  process.title = name; // which hides a URL's password from other users
  if (process.platform !== "linux") return runModule(name, words);

  /** @type {import("node:child_process").StdioOptions} */
  const stdio = [0, 1, 2];
  for (const [, descriptor] of words.join(" ").matchAll(/\/fd\/(\d{1,3})\b/g))
    if (fs.existsSync(`/dev/fd/${descriptor}`)) stdio[Number(descriptor)] = Number(descriptor); // <(...)

  // Apart from the terminal, the program gets each signal once. A second would cut a capture short.
  const child = spawn(path.join(__dirname, os.machine(), "bin", name), words, {
    argv0: name,
    stdio: Array.from(stdio, (each) => each ?? "ignore"),
    detached: true,
  });
  /** @type {NodeJS.Signals[]} */
  const signals = ["SIGHUP", "SIGINT", "SIGQUIT", "SIGTERM"];
  const stopPassing = () => signals.forEach((signal) => process.removeAllListeners(signal));
  for (const signal of signals) process.on(signal, () => child.kill(signal));
  child.on("error", () => {
    stopPassing();
    runModule(name, words);
  });
  child.on("exit", (status, signal) => {
    stopPassing();
    process.exitCode = status ?? 1;
    if (signal) process.kill(process.pid, signal);
  });
}

module.exports = { run };
