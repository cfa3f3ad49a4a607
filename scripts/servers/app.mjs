// Usage: node app.mjs TASK URL...
// An application on real client libraries. The task "cache" is driven as app_pipelined.py is.
import { createInterface } from "node:readline";
import KeyvRedis from "@keyv/redis";
import { Queue } from "bullmq";
import RedisStore from "connect-redis";
import Redis from "ioredis";
import Keyv from "keyv";

const [task, ...urls] = process.argv.slice(2);
const clients = urls.map((url) => new Redis({ path: url.split("://")[1] }));
const queue = () => new Queue("mail", { connection: clients[0] });
const sessions = () => new RedisStore({ client: clients[0] });

const tasks = {
  async cache() {
    const caches = clients.map(
      (client) => new Keyv({ store: new KeyvRedis(client, { useRedisSets: false }) }),
    );
    const read = async (cache, [key, size, ttl]) =>
      (await cache.get(key)) ?? cache.set(key, "v".repeat(size), 1000 * ttl);
    for await (const line of createInterface({ input: process.stdin })) {
      const reads = JSON.parse(line);
      await Promise.all(caches.flatMap((cache) => reads.map((each) => read(cache, each))));
    }
  },
  async jobs() {
    await queue().addBulk(Array.from({ length: 5000 }, (_, to) => ({ name: "send", data: { to } })));
  },
  async sessions() {
    const store = sessions();
    for (let user = 0; user < 10000; user++) await store.set(`s${user}`, { cookie: {}, user });
  },
  async count() {
    const jobs = (await queue().getWaiting()).filter((job) => job?.data).length;
    console.log(`${jobs} jobs and ${await sessions().length((_, count) => count)} sessions`);
  },
};

await tasks[task]();
process.exit();
