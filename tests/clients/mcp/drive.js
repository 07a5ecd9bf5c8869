// Lets a test steer the official SDK's client, connected to `planctl mcp`.
//
// usage: node drive.js 1 | 2 | REVISION     the SDK's major version, or version 2 held to a revision
// in:    {"tag", "tool", "arguments"}, {"tag", "list": true} or {"abort": TAG}, one a line
// out:   "TAG JSON" with the result or {"error"}, and "progress TAG MESSAGE"
import { createInterface } from 'node:readline';

const flavour = process.argv[2];
const first = flavour === '1';
const { Client } = await import(
  first ? '@modelcontextprotocol/sdk/client/index.js' : '@modelcontextprotocol/client');
const { StdioClientTransport } = await import(
  first ? '@modelcontextprotocol/sdk/client/stdio.js' : '@modelcontextprotocol/client/stdio');

const client = new Client({ name: 'test-agent', version: '1' },
  flavour.length > 1 ? { versionNegotiation: { mode: { pin: flavour } } } : {});
client.onerror = (error) => console.error(`protocol error: ${error.message}`);
const transport = new StdioClientTransport({ command: 'planctl', args: ['mcp'] });
await client.connect(transport);
// Of two messages in one read, the SDK handles a result before the progress that came ahead of it.
const deliver = transport.onmessage;
transport.onmessage = (...message) => setImmediate(deliver, ...message);
// From now on the client checks each result against the tool's output schema.
const tools = await client.listTools();

const aborters = new Map();

function perform({ tag, list, tool, arguments: values }) {
  if (list) return Promise.resolve(tools);
  aborters.set(tag, new AbortController());
  const call = { name: tool, arguments: values };
  const options = {
    signal: aborters.get(tag).signal,
    onprogress: ({ message }) => console.log(`progress ${tag} ${message}`),
  };
  return first ? client.callTool(call, undefined, options) : client.callTool(call, options);
}

for await (const line of createInterface({ input: process.stdin })) {
  const order = JSON.parse(line);
  if (order.abort) {
    aborters.get(order.abort).abort();
  } else {
    perform(order)
      .catch(({ code, message }) => ({ error: { code, message } }))
      .then((result) => console.log(`${order.tag} ${JSON.stringify(result)}`));
  }
}
await client.close();
