// Saves a note on a simulated phone, follows the task, and writes screen.png. See docs/clients.md.

import { writeFile } from "node:fs/promises";
import { setTimeout } from "node:timers/promises";
import createClient from "openapi-fetch";
import type { components, paths } from "./tapfleet.js";

function ok<T>({ data, error }: { data?: T; error?: components["schemas"]["Problem"] }): T {
  if (data === undefined) throw new Error(`${error?.code}: ${error?.detail}`);
  return data;
}

const client = createClient<paths>({
  baseUrl: process.env.TAPFLEET_URL,
  headers: { Authorization: `Bearer ${process.env.TAPFLEET_TOKEN}` },
});
const body: components["schemas"]["TaskRequest"] = {
  labels: { simulated: "true" },
  steps: [
    { action: "launch_app", app: "notes" },
    { action: "tap", target: { text: "Add note" } },
    { action: "input_text", target: { role: "textbox" }, text: "Hello from TypeScript" },
    { action: "tap", target: { text: "Save" } },
    { action: "assert", target: { text: "Hello from TypeScript" } },
  ],
};
const { id } = ok(await client.POST("/v1/tasks", { body }));

let [after, ended] = [0, false];
while (!ended) {
  await setTimeout(250);
  const page = ok(await client.GET("/v1/tasks/{id}/events", { params: { path: { id }, query: { after } } }));
  for (const event of page.items) {
    console.log(event.seq, event.type, event.type === "step.intent" ? event.data.purpose : "");
    after = event.seq;
    ended ||= ["task.succeeded", "task.failed", "task.cancelled"].includes(event.type);
  }
}

const task = ok(await client.GET("/v1/tasks/{id}", { params: { path: { id } } }));
if (task.status !== "succeeded" || !task.device) throw new Error(task.error?.message ?? task.status);
const screenshot = await client.GET("/v1/devices/{name}/screenshot", {
  params: { path: { name: task.device }, query: { format: "png" } },
  parseAs: "arrayBuffer",
});
await writeFile("screen.png", Buffer.from(ok(screenshot)));
