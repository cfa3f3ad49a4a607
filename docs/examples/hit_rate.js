// Prints LRU's hit rate on a trace file.
//
//   npm install better-sqlite3@12
//   node hit_rate.js trace.txt 1000
const Database = require("better-sqlite3");

const [path, capacity] = process.argv.slice(2);

const db = new Database(":memory:");
db.loadExtension("lrubloom"); // or a path, such as "build/lrubloom"

const query = db.prepare("SELECT hit_rate FROM lru_replay('file:' || ?, ?)");
console.log(query.get(path, capacity).hit_rate.toFixed(4));
