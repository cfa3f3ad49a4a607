"use strict";
const fs = require("node:fs");
const os = require("node:os");
const path = require("node:path");

/** @type {typeof import("./index").libraryPath} */
function libraryPath() {
  const library = path.join(__dirname, os.machine(), "lib/lrubloom.so");
  if (process.platform !== "linux" || !fs.existsSync(library)) {
    throw new Error(`lrubloom: no ${library}; the .tgz that scripts/package makes has it, for Linux`);
  }
  return library;
}

/** @type {typeof import("./index").load} */
function load(connection, { locked = false } = {}) {
  connection.loadExtension(libraryPath());
  if (locked) connection.exec("SELECT lrubloom_config('locked', 1)");
}

module.exports = { libraryPath, load };
