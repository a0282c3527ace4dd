// Usage: node bullmq.cjs work|dispatch|throughput REDIS_URL [JOBS]. The last two need the first to be running.

const { setTimeout: sleep } = require("node:timers/promises");
const { Queue, Worker } = require("bullmq");
const { Redis } = require("ioredis");

const AT_ONCE = 20;
const GAP_MS = 20;

/** The same clock in every process. */
function nowMs() {
  return Number(process.hrtime.bigint()) / 1e6;
}

/** @param {Queue} queue @param {number} jobs */
async function dispatch(queue, jobs) {
  for (let job = 0; job < jobs; job++) {
    await queue.add("nothing", { sent: nowMs() });
    await sleep(GAP_MS);
  }
  await completion(queue, jobs);
  return (await queue.getCompleted()).map((job) => job.returnvalue - job.data.sent);
}

/** @param {Queue} queue @param {number} jobs */
async function throughput(queue, jobs) {
  const began = nowMs();
  const submit = async () => {
    for (let job = 0; job < jobs / AT_ONCE; job++) await queue.add("nothing", {});
  };
  await Promise.all(Array.from({ length: AT_ONCE }, submit));
  await completion(queue, jobs);
  return jobs / ((nowMs() - began) / 1000);
}

/** @param {Queue} queue @param {number} jobs */
async function completion(queue, jobs) {
  while ((await queue.getCompletedCount()) < jobs) await sleep(25);
}

/** @param {string[]} args */
async function main([role, url, jobs]) {
  const connection = new Redis(url, { maxRetriesPerRequest: null });
  if (role === "work") {
    await new Worker("bench", async () => nowMs(), { connection, concurrency: AT_ONCE }).waitUntilReady();
    return console.log("ready");
  }
  const queue = new Queue("bench", { connection });
  await queue.waitUntilReady();
  console.log(JSON.stringify(await (role === "dispatch" ? dispatch : throughput)(queue, Number(jobs))));
  connection.disconnect();
}

main(process.argv.slice(2));
