// Does with the official TypeScript client what each line of its input says, and prints what came of it.
// Its arguments are the mode (auto or legacy), and a URL or else the command of a stdio server.

const { createInterface } = require("node:readline");
const { Client, StreamableHTTPClientTransport } = require("@modelcontextprotocol/client");
const { StdioClientTransport } = require("@modelcontextprotocol/client/stdio");

async function call(client, { cancel_at, timeout, ...params }) {
  const [progress, cancelling] = [[], new AbortController()];
  const onprogress = ({ message }) => {
    progress.push(message);
    if (cancel_at && message.includes(cancel_at)) cancelling.abort();
  };
  try {
    return { ...(await client.callTool(params, { onprogress, timeout, signal: cancelling.signal })), progress };
  } catch (error) {
    if (timeout && /timed out/.test(error.message)) return { timed_out: true, progress };
    if (!cancelling.signal.aborted) throw error;
    return { cancelled: true, progress };
  }
}

async function obey(client, order) {
  if (order.call) return call(client, order.call);
  if (order.read) return client.readResource({ uri: order.read });
  const revision = client.getNegotiatedProtocolVersion();
  return { ...(await client.listTools()), ...(await client.listResources()), revision };
}

async function main(mode, where, ...args) {
  const requestInit = { headers: { Authorization: `Bearer ${process.env.TAPFLEET_TOKEN}` } };
  const transport = where.startsWith("http")
    ? new StreamableHTTPClientTransport(new URL(where), { requestInit })
    : new StdioClientTransport({ command: where, args, env: process.env });
  const client = new Client({ name: "test", version: "1" }, { versionNegotiation: { mode } });
  await client.connect(transport);
  for await (const line of createInterface({ input: process.stdin })) {
    console.log(JSON.stringify(await obey(client, JSON.parse(line))));
  }
  await client.close();
}

main(...process.argv.slice(2));
