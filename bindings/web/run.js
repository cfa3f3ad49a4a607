// Usage: node run.js MODULE [FILE OPTIONS...]
// Runs the page's module outside a browser, for the build, the tests and the benchmark. It asks each
// question, whose options are a JSON object, and prints a line of JSON with the reply and its
// time. Without a file it prints what the module describes.
"use strict";
{
  const fs = require("node:fs");
  const [modulePath, path, ...questions] = process.argv.slice(2);
  /** @type {typeof Engine} */
  const Host = new Function(fs.readFileSync(`${__dirname}/engine.js`, "utf8") + "return Engine")();
  const host = new Host(new WebAssembly.Module(fs.readFileSync(modulePath)), () => {});

  /** @param {string} name @returns {Source} */
  const open = (name) => {
    const file = fs.openSync(name, "r");
    return {
      name,
      size: fs.fstatSync(file).size,
      read(position, size) {
        const bytes = Buffer.allocUnsafe(size);
        return bytes.subarray(0, fs.readSync(file, bytes, 0, size, position));
      },
    };
  };

  if (!path) console.log(JSON.stringify(host.describe()));
  for (const options of questions) {
    const start = performance.now();
    const request = { files: [path], selection: 0, options: JSON.parse(options), currentName: null };
    const reply = host.ask([open(path)], request);
    console.log(JSON.stringify({ ...reply, seconds: (performance.now() - start) / 1000 }));
  }
}
